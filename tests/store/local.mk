check_LIBRARIES += libteststore.a
libteststore_a_SOURCES = \
	tests/store/faulty_files.c tests/store/faulty_files.h \
	tests/store/fixture.c tests/store/fixture.h
STORE_TEST_LIBS = libteststore.a libtestsupport.a $(DAEMON_LIBS) $(CHECK_LIBS)

STORE_TESTS = tests/store/test_damage tests/store/test_faults tests/store/test_store
check_PROGRAMS += $(STORE_TESTS)
TESTS += $(STORE_TESTS)
tests_store_test_damage_LDADD = $(STORE_TEST_LIBS)
tests_store_test_faults_LDADD = $(STORE_TEST_LIBS)
tests_store_test_store_LDADD = $(STORE_TEST_LIBS)
