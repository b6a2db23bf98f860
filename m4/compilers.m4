# The sources are C23 and C++23, as GCC 16 and Clang 22 implement them.
AC_DEFUN([SHC_REQUIRE_COMPILER], [
  AC_LANG_PUSH([$1])
  AC_MSG_CHECKING([whether the $1 compiler is recent enough])
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined(__clang__) ? __clang_major__ < 22 : __GNUC__ < 16
#error too old
#endif
    ]])], [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no])
    AC_MSG_ERROR([GCC 16 or Clang 22 is needed, or a later one: name it in $2])])
  AC_LANG_POP([$1])
])
