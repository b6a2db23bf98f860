check_PROGRAMS += tests/packs/test_codec tests/packs/test_format
TESTS += tests/packs/test_codec tests/packs/test_format
tests_packs_test_codec_LDADD = libtestdriver.a $(DAEMON_LIBS) $(TEST_LIBS)
tests_packs_test_format_LDADD = $(DAEMON_LIBS) $(TEST_LIBS)
