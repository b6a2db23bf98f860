include_HEADERS += client-lib/shadercache.h
pkgconfig_DATA = client-lib/shadercache.pc
cmakedir = $(libdir)/cmake/shadercache
cmake_DATA = client-lib/shadercache-config.cmake client-lib/shadercache-config-version.cmake
EXTRA_DIST += client-lib/shadercache.map $(cmake_DATA:=.in)
CLEANFILES += $(cmake_DATA)

client-lib/shadercache-config.cmake: client-lib/shadercache-config.cmake.in Makefile
	$(FILL_IN)
client-lib/shadercache-config-version.cmake: client-lib/shadercache-config-version.cmake.in Makefile
	$(FILL_IN)

# The project's own programs link this statically: they start sooner, and can use admin.h.
noinst_LTLIBRARIES += libclient.la
libclient_la_SOURCES = \
	client-lib/admin.c client-lib/admin.h \
	client-lib/blob.c \
	client-lib/client.c client-lib/client.h \
	client-lib/convert.c \
	client-lib/hit.c client-lib/hit.h \
	client-lib/input.c client-lib/input.h \
	client-lib/launch.c client-lib/launch.h \
	client-lib/link.c client-lib/link.h \
	client-lib/mail.c client-lib/mail.h \
	client-lib/module.c client-lib/module.h \
	client-lib/outbox.c client-lib/outbox.h \
	client-lib/pack.c \
	client-lib/queue.c \
	client-lib/reach.c client-lib/reach.h \
	client-lib/reclaim.c client-lib/reclaim.h \
	client-lib/reflection.c \
	client-lib/result.c client-lib/result.h \
	client-lib/view.c client-lib/view.h
libclient_la_LIBADD = libcommon.la

lib_LTLIBRARIES += libshadercache.la
libshadercache_la_SOURCES =
libshadercache_la_LIBADD = libclient.la
libshadercache_la_LDFLAGS = -version-info 1:0:0 -no-undefined
if GNU_LD
libshadercache_la_LDFLAGS += -Wl,--version-script=$(srcdir)/client-lib/shadercache.map
endif
