pkginclude_HEADERS += common/shadercache-lists.h common/shadercache-options.h \
	common/shadercache-types.h

# Needs only libc: it is linked into the client library.
noinst_LTLIBRARIES += libcommon.la
libcommon_la_SOURCES = \
	common/bounds.h \
	common/buffer.c common/buffer.h \
	common/error.c common/error.h \
	common/hash.c common/hash.h \
	common/util.h

if X86
noinst_LTLIBRARIES += libhash-avx2.la
libhash_avx2_la_SOURCES = common/hash_avx2.c
libhash_avx2_la_CFLAGS = $(AM_CFLAGS) -mavx2
libcommon_la_LIBADD = libhash-avx2.la
endif
