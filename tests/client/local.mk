CLIENT_TESTS = tests/client/test_blobs tests/client/test_convert tests/client/test_queue \
	tests/client/test_settings
check_PROGRAMS += $(CLIENT_TESTS)
TESTS += $(CLIENT_TESTS)
tests_client_test_blobs_LDADD = $(CACHE_TEST_LIBS)
tests_client_test_convert_LDADD = $(CACHE_TEST_LIBS)
tests_client_test_queue_LDADD = $(CACHE_TEST_LIBS)
tests_client_test_settings_LDADD = $(CACHE_TEST_LIBS)

check_PROGRAMS += tests/client/test_footprint
TESTS += tests/client/test_footprint
tests_client_test_footprint_LDADD = $(CACHE_TEST_LIBS)
tests_client_test_footprint_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc
