AM_CPPFLAGS += $(CHECK_CFLAGS) -DSOURCE_DIR='"$(abs_top_srcdir)"' \
	-DBUILD_DIR='"$(abs_top_builddir)"'

check_LIBRARIES += libtestsupport.a
libtestsupport_a_SOURCES = \
	tests/support/tools.c tests/support/tools.h \
	tests/support/administrator.c tests/support/administrator.h \
	tests/support/cache.c tests/support/cache.h \
	tests/support/corpus.c tests/support/corpus.h \
	tests/support/numbered.c tests/support/numbered.h \
	tests/support/random.c \
	tests/support/suite.c tests/support/suite.h
TEST_LIBS = libtestsupport.a libcommon.la $(CHECK_LIBS)
# For tests that use tests/support/cache.h.
CACHE_TEST_LIBS = libtestsupport.a libclient.la $(JANSSON_LIBS) $(CHECK_LIBS)

if SANITIZER_REPORTS
shadercache_worker_SOURCES += tests/support/sanitized_worker.c
endif
