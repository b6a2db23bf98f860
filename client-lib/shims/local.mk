# It carries its own copy of the client, so that preloading needs one file.
pkglib_LTLIBRARIES += libshadercache-vkd3d.la
libshadercache_vkd3d_la_SOURCES = \
	client-lib/shims/vkd3d.c \
	client-lib/shims/vkd3d_request.c client-lib/shims/vkd3d_request.h
libshadercache_vkd3d_la_LIBADD = libclient.la
libshadercache_vkd3d_la_LDFLAGS = -module -avoid-version -no-undefined \
	-Wl,--version-script=$(srcdir)/client-lib/shims/vkd3d.map
EXTRA_DIST += client-lib/shims/vkd3d.map
