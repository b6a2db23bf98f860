CLIENT_TESTS = tests/client/test_blobs tests/client/test_convert tests/client/test_queue \
	tests/client/test_settings
check_PROGRAMS += $(CLIENT_TESTS)
TESTS += $(CLIENT_TESTS)
tests_client_test_blobs_LDADD = $(CACHE_TEST_LIBS)
tests_client_test_convert_LDADD = $(CACHE_TEST_LIBS)
tests_client_test_queue_LDADD = $(CACHE_TEST_LIBS)
tests_client_test_settings_LDADD = $(CACHE_TEST_LIBS)
