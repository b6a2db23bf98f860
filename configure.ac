AC_INIT([shadercache], [0.1.0])
AC_CONFIG_SRCDIR([client-lib/shadercache.h])
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

m4_include([converters/backends/spirv-cross.m4])
m4_include([converters/frontends/frontends.m4])

AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
SHC_REQUIRE_COMPILER([C], [CC])
AM_PROG_AR
LT_INIT([disable-static])
AM_CONDITIONAL([GNU_LD], [test "$with_gnu_ld" = yes])
AC_COMPUTE_INT([POINTER_SIZE], [sizeof(void *)])
AC_SUBST([POINTER_SIZE])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
AC_C_BIGENDIAN([AC_MSG_ERROR([the stored formats are little-endian])])
AC_CHECK_HEADER([xxhash.h], [], [AC_MSG_ERROR([xxhash.h is missing])])
AM_CONDITIONAL([X86], [AS_CASE([$host_cpu], [x86_64|i?86], [true], [false])])

AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat warnings as errors]))
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizer-reports], AS_HELP_STRING([--enable-sanitizer-reports],
  [for tests only: leave workers unconfined, so that a sanitizer can write its reports]))
AM_CONDITIONAL([SANITIZER_REPORTS], [test "$enable_sanitizer_reports" = yes])

AC_ARG_WITH([platform],
  AS_HELP_STRING([--with-platform=linux|posix], [the system calls to use (default: by host)]),
  [], [AS_CASE([$host_os], [linux*], [with_platform=linux], [with_platform=posix])])
AS_CASE([$with_platform], [linux], [],
  [posix], [AC_SEARCH_LIBS([getpeereid], [bsd], [], [AC_MSG_ERROR([getpeereid is missing])])],
  [AC_MSG_ERROR([unknown platform $with_platform])])
AM_CONDITIONAL([PLATFORM_LINUX], [test "$with_platform" = linux])

AC_ARG_ENABLE([client-only],
  AS_HELP_STRING([--enable-client-only], [build only the library, which needs no converter]))
AM_CONDITIONAL([FULL], [test "$enable_client_only" != yes])
AM_COND_IF([FULL], [
  SHC_REQUIRE_COMPILER([C++], [CXX])
  AM_PATH_PYTHON([3])
  PKG_CHECK_MODULES([SQLITE], [sqlite3])
  PKG_CHECK_MODULES([UV], [libuv])
  PKG_CHECK_MODULES([ZSTD], [libzstd])
  PKG_CHECK_MODULES([JANSSON], [jansson])
  PKG_CHECK_MODULES([INIH], [inih])
  PKG_CHECK_MODULES([HIREDIS], [hiredis])
  AM_COND_IF([PLATFORM_LINUX], [PKG_CHECK_MODULES([SECCOMP], [libseccomp])])
  PKG_CHECK_MODULES([CHECK], [check])
  PKG_CHECK_MODULES([SPIRV_TOOLS], [SPIRV-Tools >= 2023.1])
  PKG_CHECK_VAR([SPIRV_HEADERS_DIR], [SPIRV-Headers], [includedir], [],
    [AC_MSG_ERROR([SPIRV-Headers is missing])])
  SHC_CHECK_SPIRV_CROSS
  SHC_CHECK_FRONTENDS
  SHC_CHECK_STATIC_COMMANDS
])

AC_CONFIG_FILES([Makefile client-lib/shadercache.pc])
AC_OUTPUT
