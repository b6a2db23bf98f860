DROP_IN_TESTS = tests/spirv-cross/test_flags tests/spirv-cross/test_program
DROP_IN_SUPPORT = tests/spirv-cross/compare.c tests/spirv-cross/compare.h
check_PROGRAMS += $(DROP_IN_TESTS)
TESTS += $(DROP_IN_TESTS)
EXTRA_DIST += tests/spirv-cross/shaders
tests_spirv_cross_test_flags_SOURCES = tests/spirv-cross/test_flags.c \
	tests/spirv-cross/samples.def $(DROP_IN_SUPPORT)
tests_spirv_cross_test_flags_LDADD = $(CACHE_TEST_LIBS)
tests_spirv_cross_test_program_SOURCES = tests/spirv-cross/test_program.c $(DROP_IN_SUPPORT)
tests_spirv_cross_test_program_LDADD = $(CACHE_TEST_LIBS)
