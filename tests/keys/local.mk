EXTRA_DIST += tests/keys/shaders

check_PROGRAMS += tests/keys/test_differential
TESTS += tests/keys/test_differential
tests_keys_test_differential_SOURCES = \
	tests/keys/direct.cpp tests/keys/direct.h \
	tests/keys/drafts.h \
	tests/keys/mutations.c \
	tests/keys/pipelines.c \
	tests/keys/test_differential.c
tests_keys_test_differential_LDADD = libjson.a $(CONVERT_LIBS) $(TEST_LIBS) $(JANSSON_LIBS)
