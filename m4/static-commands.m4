# Loading shared libraries takes a quarter of the time of a command that hits, so the commands are
# linked statically where that works. It does not under a sanitizer, or on macOS.
AC_DEFUN([SHC_CHECK_STATIC_COMMANDS], [
  AC_ARG_ENABLE([static-commands],
    AS_HELP_STRING([--disable-static-commands], [link the commands against shared libraries]))
  AS_IF([test "$enable_static_commands" != no], [
    AC_MSG_CHECKING([whether the commands can be linked statically])
    saved_LIBS=$LIBS
    LIBS="-static-pie $JANSSON_LIBS $LIBS"
    AC_RUN_IFELSE(
      [AC_LANG_PROGRAM([[void *json_object(void);]], [[return !json_object();]])],
      [enable_static_commands=yes], [enable_static_commands=no], [enable_static_commands=no])
    LIBS=$saved_LIBS
    AC_MSG_RESULT([$enable_static_commands])
  ])
  AS_IF([test "$enable_static_commands" = yes], [QUICK_START_LDFLAGS=-Wc,-static-pie])
  AC_SUBST([QUICK_START_LDFLAGS])
])
