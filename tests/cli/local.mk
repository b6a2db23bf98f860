check_LIBRARIES += libclitest.a
libclitest_a_SOURCES = tests/cli/support.c tests/cli/support.h
EXTRA_DIST += tests/cli/endless_recursion.spvasm

CLI_TESTS = tests/cli/test_bad_input tests/cli/test_convert tests/cli/test_corpus \
	tests/cli/test_entries tests/cli/test_explain tests/cli/test_outputs tests/cli/test_terminal
check_PROGRAMS += $(CLI_TESTS)
TESTS += $(CLI_TESTS)
tests_cli_test_bad_input_LDADD = libclitest.a $(CACHE_TEST_LIBS)
tests_cli_test_convert_LDADD = libclitest.a $(CACHE_TEST_LIBS)
tests_cli_test_corpus_LDADD = libclitest.a $(CACHE_TEST_LIBS)
tests_cli_test_entries_LDADD = libclitest.a $(CACHE_TEST_LIBS)
tests_cli_test_explain_LDADD = libclitest.a $(CACHE_TEST_LIBS)
tests_cli_test_outputs_LDADD = libclitest.a $(CACHE_TEST_LIBS)
tests_cli_test_terminal_LDADD = libclitest.a $(CACHE_TEST_LIBS)
