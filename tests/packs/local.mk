check_LIBRARIES += libtestpacks.a
libtestpacks_a_SOURCES = tests/packs/support.c tests/packs/support.h
PACK_TEST_LIBS = libtestpacks.a libdaemon.a $(CACHE_TEST_LIBS) $(ZSTD_LIBS)

PACK_TESTS = tests/packs/test_codec tests/packs/test_compact tests/packs/test_format \
	tests/packs/test_layers tests/packs/test_transfer tests/packs/test_warm
check_PROGRAMS += $(PACK_TESTS)
TESTS += $(PACK_TESTS)
tests_packs_test_codec_LDADD = $(DAEMON_LIBS) $(TEST_LIBS)
tests_packs_test_format_LDADD = $(DAEMON_LIBS) $(TEST_LIBS)
tests_packs_test_compact_LDADD = $(PACK_TEST_LIBS)
tests_packs_test_layers_LDADD = $(PACK_TEST_LIBS)
tests_packs_test_transfer_LDADD = $(PACK_TEST_LIBS)
tests_packs_test_warm_LDADD = $(PACK_TEST_LIBS)
