# One make for the whole tree; each folder lists its own targets in its local.mk.

ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr
AR_FLAGS = cr

WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 $(WERROR)
AM_CPPFLAGS = -I$(top_srcdir) -I$(top_builddir) -iquote $(top_srcdir)/common -include config.h \
	-DBINDIR='"$(bindir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	$(SQLITE_CFLAGS) $(UV_CFLAGS) $(ZSTD_CFLAGS) $(JANSSON_CFLAGS) $(INIH_CFLAGS) $(HIREDIS_CFLAGS) \
	$(SPIRV_TOOLS_CFLAGS) $(SPIRV_CROSS_CFLAGS) $(GLSLANG_CFLAGS) $(VKD3D_CFLAGS)
AM_CFLAGS = -std=c23 -pthread -fvisibility=hidden $(WARNINGS) -Wmissing-prototypes
AM_CXXFLAGS = -std=c++23 -fvisibility=hidden $(WARNINGS)

bin_PROGRAMS =
pkglibexec_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_LIBRARIES =
check_LIBRARIES =
include_HEADERS =
dist_man_MANS =
TESTS =
BUILT_SOURCES =
CLEANFILES = $(BUILT_SOURCES) $(EXTRA_PROGRAMS)
EXTRA_DIST = CHANGELOG.md LICENSE debian dev docs examples

# Makes a file from its template. Only make knows the folders in full.
FILL_IN = $(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|[@]bindir@|$(bindir)|' \
	-e 's|[@]libdir@|$(libdir)|' -e 's|[@]includedir@|$(includedir)|' \
	-e 's|[@]version@|$(VERSION)|' -e 's|[@]pointer_size@|$(POINTER_SIZE)|' $(srcdir)/$@.in >$@

include common/local.mk
include common/request/local.mk
include client-lib/local.mk
include man/local.mk
if FULL
include client-lib/shims/local.mk
include common/json/local.mk
include converters/local.mk
include converters/frontends/local.mk
include converters/worker/local.mk
include converters/spirv/local.mk
include converters/passes/local.mk
include daemon/local.mk
include daemon/admin/local.mk
include daemon/codec/local.mk
include daemon/pack/local.mk
include daemon/remote/local.mk
include daemon/store/local.mk
include schema/local.mk
include cli/local.mk
include cli/spirv-cross/local.mk
include systemd/local.mk
include tests/local.mk
include tests/cli/local.mk
include tests/client/local.mk
include tests/fuzz/local.mk
include tests/keys/local.mk
include tests/package/local.mk
include tests/packs/local.mk
include tests/passes/local.mk
include tests/spirv-cross/local.mk
include tests/remote/local.mk
include tests/sources/local.mk
include tests/store/local.mk
include tests/driver/local.mk
include tests/faults/local.mk
include bench/local.mk
endif

# For ./dev.
.PHONY: check-clauses generated list-flags list-tests
generated: $(BUILT_SOURCES)
list-tests:
	@printf '%s\n' $(TESTS)
list-flags:
	@echo -std=c23 -I$(abs_top_builddir) -I$(abs_top_srcdir) -I$(abs_top_srcdir)/client-lib \
		-DPLATFORM_CONFINEMENT $(AM_CPPFLAGS)
