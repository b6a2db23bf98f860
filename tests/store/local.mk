check_LIBRARIES += libteststore.a
libteststore_a_SOURCES = \
	tests/store/faulty_files.c tests/store/faulty_files.h \
	tests/store/fixture.c tests/store/fixture.h \
	tests/store/users.c tests/store/users.h
STORE_TEST_LIBS = libteststore.a libtestsupport.a libclient.la $(DAEMON_LIBS) $(CHECK_LIBS)
EXTRA_DIST += tests/store/format-1.sql

STORE_TESTS = tests/store/test_admin tests/store/test_cap tests/store/test_damage \
	tests/store/test_faults tests/store/test_hardships tests/store/test_store
check_PROGRAMS += $(STORE_TESTS)
TESTS += $(STORE_TESTS)
tests_store_test_admin_LDADD = $(STORE_TEST_LIBS)
tests_store_test_cap_LDADD = $(STORE_TEST_LIBS)
tests_store_test_damage_LDADD = $(STORE_TEST_LIBS)
tests_store_test_faults_LDADD = $(STORE_TEST_LIBS)
tests_store_test_hardships_LDADD = $(STORE_TEST_LIBS)
tests_store_test_store_LDADD = $(STORE_TEST_LIBS)
