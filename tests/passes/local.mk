EXTRA_DIST += tests/cases

check_LIBRARIES += libtestpasses.a
libtestpasses_a_SOURCES = \
	tests/passes/cross.c tests/passes/cross.h \
	tests/passes/support.c tests/passes/support.h
PASS_TEST_LIBS = libtestpasses.a $(DRIVER_LIBS) $(PASSES_LIBS) -lspirv-cross-c-shared $(TEST_LIBS)

check_PROGRAMS += tests/passes/test_corpus
TESTS += tests/passes/test_corpus
tests_passes_test_corpus_LDADD = $(PASS_TEST_LIBS)

check_PROGRAMS += tests/passes/test_evaluate
TESTS += tests/passes/test_evaluate
tests_passes_test_evaluate_LDADD = $(PASS_TEST_LIBS)

check_PROGRAMS += tests/passes/test_specialize
TESTS += tests/passes/test_specialize
tests_passes_test_specialize_LDADD = $(PASS_TEST_LIBS)

check_PROGRAMS += tests/passes/test_inherit_qualifiers
TESTS += tests/passes/test_inherit_qualifiers
tests_passes_test_inherit_qualifiers_LDADD = $(PASS_TEST_LIBS)

check_PROGRAMS += tests/passes/test_structure
TESTS += tests/passes/test_structure
tests_passes_test_structure_LDADD = $(PASS_TEST_LIBS)

check_PROGRAMS += tests/passes/test_wrapper
TESTS += tests/passes/test_wrapper
tests_passes_test_wrapper_LDADD = $(PASS_TEST_LIBS)

check_PROGRAMS += tests/passes/test_retain_outputs
TESTS += tests/passes/test_retain_outputs
tests_passes_test_retain_outputs_LDADD = $(PASS_TEST_LIBS)

check_PROGRAMS += tests/passes/test_compact_temps
TESTS += tests/passes/test_compact_temps
tests_passes_test_compact_temps_LDADD = $(PASS_TEST_LIBS)
