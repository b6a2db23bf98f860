check_LIBRARIES += libteststore.a
libteststore_a_SOURCES = tests/store/fixture.c tests/store/fixture.h
STORE_TEST_LIBS = libteststore.a libtestsupport.a $(DAEMON_LIBS) $(CHECK_LIBS)

STORE_TESTS = tests/store/test_store
check_PROGRAMS += $(STORE_TESTS)
TESTS += $(STORE_TESTS)
tests_store_test_store_LDADD = $(STORE_TEST_LIBS)
