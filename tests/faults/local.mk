check_LIBRARIES += libtestfaults.a
libtestfaults_a_SOURCES = tests/faults/support.c tests/faults/support.h
FAULT_TEST_LIBS = libtestfaults.a $(STORE_TEST_LIBS)

FAULT_TESTS = tests/faults/test_confinement tests/faults/test_endurance tests/faults/test_hosts \
	tests/faults/test_inputs tests/faults/test_mock_daemon tests/faults/test_rude_clients \
	tests/faults/test_shortages
check_PROGRAMS += $(FAULT_TESTS)
TESTS += $(FAULT_TESTS)
tests_faults_test_endurance_LDADD = $(FAULT_TEST_LIBS)
tests_faults_test_hosts_LDADD = $(FAULT_TEST_LIBS)
tests_faults_test_inputs_LDADD = libsourcetests.a $(FAULT_TEST_LIBS) $(DXBC_SAMPLE_LIBS)
tests_faults_test_mock_daemon_LDADD = $(FAULT_TEST_LIBS)
tests_faults_test_rude_clients_LDADD = $(FAULT_TEST_LIBS)

check_PROGRAMS += tests/faults/inmate
tests_faults_inmate_SOURCES = tests/faults/inmate.c $(WORKER_HEAP_SOURCES) $(PLATFORM_SOURCE)
tests_faults_inmate_CPPFLAGS = $(shadercache_worker_CPPFLAGS)
tests_faults_inmate_LDADD = $(SECCOMP_LIBS)
tests_faults_test_confinement_LDADD = $(FAULT_TEST_LIBS)
EXTRA_tests_faults_test_confinement_DEPENDENCIES = tests/faults/inmate$(EXEEXT)

INJECTION_WRAPS = -Wl,--wrap=socket,--wrap=socketpair,--wrap=bind,--wrap=listen,--wrap=connect \
	-Wl,--wrap=accept4,--wrap=getsockopt,--wrap=sendmsg,--wrap=recvmsg,--wrap=poll \
	-Wl,--wrap=memfd_create,--wrap=mmap
check_PROGRAMS += tests/faults/faulty-daemon
tests_faults_faulty_daemon_SOURCES = daemon/main.c tests/faults/inject.c tests/faults/inject.h
tests_faults_faulty_daemon_LDFLAGS = $(INJECTION_WRAPS)
tests_faults_faulty_daemon_LDADD = $(DAEMON_LIBS)
tests_faults_test_shortages_SOURCES = tests/faults/test_shortages.c tests/faults/inject.c
tests_faults_test_shortages_LDFLAGS = $(INJECTION_WRAPS)
tests_faults_test_shortages_LDADD = $(FAULT_TEST_LIBS)
EXTRA_tests_faults_test_shortages_DEPENDENCIES = tests/faults/faulty-daemon$(EXEEXT)
