# The shared library is the oracle. The archive adds only the checksum, which the other hides.
DXBC_SAMPLE_LIBS = $(VKD3D_LIBS) $(VKD3D_STATIC_LIBS)

SOURCE_TESTS = tests/sources/test_dxbc tests/sources/test_includes tests/sources/test_languages \
	tests/sources/test_mailbox tests/sources/test_seal tests/sources/test_shim
check_PROGRAMS += $(SOURCE_TESTS)
TESTS += $(SOURCE_TESTS)

check_LIBRARIES += libsourcetests.a
libsourcetests_a_SOURCES = \
	tests/sources/dxbc_sample.c tests/sources/dxbc_sample.h \
	tests/sources/support.c tests/sources/support.h
SOURCE_TEST_LIBS = libsourcetests.a $(CACHE_TEST_LIBS) $(DXBC_SAMPLE_LIBS)

tests_sources_test_dxbc_LDADD = $(SOURCE_TEST_LIBS)
tests_sources_test_includes_LDADD = $(SOURCE_TEST_LIBS)
tests_sources_test_languages_LDADD = $(SOURCE_TEST_LIBS)
tests_sources_test_mailbox_LDADD = $(SOURCE_TEST_LIBS)
tests_sources_test_seal_SOURCES = tests/sources/test_seal.c converters/worker/seal.c
tests_sources_test_seal_LDADD = $(TEST_LIBS)
tests_sources_test_shim_SOURCES = tests/sources/test_shim.c \
	tests/sources/random_call.c tests/sources/random_call.h
tests_sources_test_shim_LDADD = $(SOURCE_TEST_LIBS)
