FUZZ_TARGETS = \
	tests/fuzz/config.c \
	tests/fuzz/modules.c \
	tests/fuzz/packs.c \
	tests/fuzz/targets.c tests/fuzz/targets.h \
	tests/fuzz/transform.c \
	tests/fuzz/wire.c

check_PROGRAMS += tests/fuzz/test_fuzz
TESTS += tests/fuzz/test_fuzz
tests_fuzz_test_fuzz_SOURCES = $(FUZZ_TARGETS) tests/fuzz/seeds.c tests/fuzz/seeds.h \
	tests/fuzz/seeds_packs.c tests/fuzz/test_fuzz.c \
	tests/keys/direct.cpp tests/keys/mutations.c tests/keys/pipelines.c
tests_fuzz_test_fuzz_LDADD = libsourcetests.a libtestsupport.a $(DXBC_SAMPLE_LIBS) $(CONVERT_LIBS) \
	$(DAEMON_LIBS) $(CHECK_LIBS)

# Only the parsers that it fuzzes, as they are slow to compile with coverage. See ./dev fuzz.
EXTRA_PROGRAMS += tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = $(FUZZ_TARGETS) tests/fuzz/fuzzer.c tests/support/random.c \
	daemon/bytes.c daemon/codec/codec.c daemon/codec/shapes.c daemon/codec/transform.c \
	daemon/pack/reader.c daemon/remote/address.c daemon/remote/value.c \
	daemon/settings.c
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_fuzzer_LDADD = libjson.a $(PASSES_LIBS) libcommon.la $(UV_LIBS) $(ZSTD_LIBS) \
	$(JANSSON_LIBS) $(INIH_LIBS)
