# A library, so that tests and fuzzers can link the daemon's parts.
noinst_LIBRARIES += libdaemon.a
libdaemon_a_SOURCES = \
	daemon/activation.c daemon/activation.h \
	daemon/application.c daemon/application.h \
	daemon/background.c daemon/background.h \
	daemon/blobs.c daemon/blobs.h \
	daemon/build.c daemon/build.h \
	daemon/bytes.c daemon/bytes.h \
	daemon/channel.c daemon/channel.h \
	daemon/chore.c daemon/chore.h \
	daemon/conversion.c daemon/conversion.h \
	daemon/daemon.c daemon/daemon.h \
	daemon/entry.h \
	daemon/failures.c daemon/failures.h \
	daemon/flight.c daemon/flight.h \
	daemon/heap.h \
	daemon/hit_drain.c daemon/hit_drain.h \
	daemon/hot.c daemon/hot.h \
	daemon/listener.c daemon/listener.h \
	daemon/misses.c daemon/misses.h \
	daemon/outcome.h \
	daemon/pool.c daemon/pool.h \
	daemon/query.c daemon/query.h \
	daemon/residence.c daemon/residence.h \
	daemon/schedule.c daemon/schedule.h \
	daemon/session.c daemon/session.h \
	daemon/settings.c daemon/settings.h \
	daemon/warm.c daemon/warm.h \
	daemon/worker.c daemon/worker.h
DAEMON_LIBS = libdaemon.a libjson.a libcommon.la $(SQLITE_LIBS) $(UV_LIBS) $(ZSTD_LIBS) $(JANSSON_LIBS) \
	$(INIH_LIBS) $(HIREDIS_LIBS)

bin_PROGRAMS += shadercached
shadercached_SOURCES = daemon/main.c
shadercached_LDADD = $(DAEMON_LIBS)
