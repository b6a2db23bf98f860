include_HEADERS += common/shadercache-lists.h common/shadercache-options.h \
	common/shadercache-reflection.h common/shadercache-sources.h \
	common/shadercache-types.h

if PLATFORM_LINUX
PLATFORM_SOURCE = common/platform/linux.c
else
PLATFORM_SOURCE = common/platform/posix.c
endif

# Needs only libc: it is linked into the client library.
noinst_LTLIBRARIES += libcommon.la
libcommon_la_SOURCES = \
	common/blob_name.h \
	common/bounds.h \
	common/buffer.c common/buffer.h \
	common/chain.h \
	common/clock.h \
	common/directive.c common/directive.h \
	common/error.c common/error.h \
	common/frame.c common/frame.h \
	common/hash.c common/hash.h \
	common/hot_table.h \
	common/io.h \
	common/location.c common/location.h \
	common/mailbox.c common/mailbox.h \
	common/platform/platform.h $(PLATFORM_SOURCE) \
	common/protocol.h \
	common/sanitizer.h \
	common/stage_extensions.h \
	common/units.c common/units.h \
	common/util.h

if X86
noinst_LTLIBRARIES += libavx2.la
libavx2_la_SOURCES = common/hash_avx2.c common/request/sieve.c
libavx2_la_CFLAGS = $(AM_CFLAGS) -mavx2 -DSIEVE=sieve_avx2
libcommon_la_LIBADD = libavx2.la
endif
