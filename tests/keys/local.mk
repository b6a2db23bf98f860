EXTRA_DIST += tests/keys/break_clauses.py tests/keys/shaders

check_PROGRAMS += tests/keys/test_differential
TESTS += tests/keys/test_differential
tests_keys_test_differential_SOURCES = \
	tests/keys/direct.cpp tests/keys/direct.h \
	tests/keys/drafts.h \
	tests/keys/mutations.c \
	tests/keys/pipelines.c \
	tests/keys/test_differential.c
tests_keys_test_differential_LDADD = libjson.a $(CONVERT_LIBS) $(TEST_LIBS) $(JANSSON_LIBS)

KEY_TESTS = tests/keys/test_backends tests/keys/test_fields tests/keys/test_json \
	tests/keys/test_results tests/keys/test_sieve
check_PROGRAMS += $(KEY_TESTS) examples/pipeline_layout
TESTS += $(KEY_TESTS)
tests_keys_test_backends_LDADD = $(CACHE_TEST_LIBS)
tests_keys_test_fields_LDADD = libjson.a $(TEST_LIBS) $(JANSSON_LIBS)
tests_keys_test_json_LDADD = libjson.a $(TEST_LIBS) $(JANSSON_LIBS)
tests_keys_test_results_SOURCES = tests/keys/test_results.c tests/keys/direct.cpp
tests_keys_test_results_LDADD = $(CACHE_TEST_LIBS) $(SPIRV_CROSS_LIBS)
tests_keys_test_sieve_LDADD = $(TEST_LIBS)
EXTRA_tests_keys_test_results_DEPENDENCIES = examples/pipeline_layout$(EXEEXT)
examples_pipeline_layout_CPPFLAGS = -I$(top_srcdir)/client-lib -I$(top_srcdir)/common
examples_pipeline_layout_LDADD = libshadercache.la
examples_pipeline_layout_LDFLAGS = -no-install

# The differential test again, with a copy of the rule in which any one clause can be broken.
EXTRA_PROGRAMS += tests/keys/breakable
tests_keys_breakable_SOURCES = $(tests_keys_test_differential_SOURCES)
nodist_tests_keys_breakable_SOURCES = tests/keys/breakable_rule.c
tests_keys_breakable_LDADD = $(tests_keys_test_differential_LDADD)
CLEANFILES += tests/keys/breakable_rule.c
tests/keys/breakable_rule.c: $(srcdir)/tests/keys/break_clauses.py libcommon.la
	$(AM_V_GEN)$(MKDIR_P) tests/keys && \
		$(PYTHON) $(srcdir)/tests/keys/break_clauses.py write $(srcdir) >$@.part && mv $@.part $@
check-clauses: tests/keys/breakable$(EXEEXT)
	$(PYTHON) $(srcdir)/tests/keys/break_clauses.py run $<
