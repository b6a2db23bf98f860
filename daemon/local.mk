# A library, so that tests and fuzzers can link the daemon's parts.
noinst_LIBRARIES += libdaemon.a
libdaemon_a_SOURCES = \
	daemon/bytes.c daemon/bytes.h \
	daemon/entry.h
DAEMON_LIBS = libdaemon.a libcommon.la $(SQLITE_LIBS) $(UV_LIBS) $(ZSTD_LIBS) $(JANSSON_LIBS) \
	$(INIH_LIBS)
