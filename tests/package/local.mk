check_PROGRAMS += tests/package/test_package
TESTS += tests/package/test_package
tests_package_test_package_LDADD = $(CACHE_TEST_LIBS)

EXTRA_DIST += tests/package/cmake tests/package/probe.c tests/package/probe.frag tests/package/run
