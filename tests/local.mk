AM_CPPFLAGS += $(CHECK_CFLAGS) -DSOURCE_DIR='"$(abs_top_srcdir)"' \
	-DBUILD_DIR='"$(abs_top_builddir)"'

check_LIBRARIES += libtestsupport.a
libtestsupport_a_SOURCES = tests/support/suite.c tests/support/suite.h
TEST_LIBS = libtestsupport.a libcommon.la $(CHECK_LIBS)
