# The front ends are linked statically, so that the worker's file identifies their builds too.

# SHC_STATIC_LIBS(VARIABLE, PACKAGE, NAMES): the archives in the package's folder. A name that ends
# in ? is one that only some releases have.
AC_DEFUN([SHC_STATIC_LIBS], [
  shc_folder=$($PKG_CONFIG --variable=libdir $2)
  $1=
  for shc_name in m4_normalize([$3]); do
    shc_archive=$shc_folder/lib${shc_name%\?}.a
    AS_IF([test -f "$shc_archive"], [$1="$$1 $shc_archive"],
      [test "$shc_name" = "${shc_name%\?}"], [AC_MSG_ERROR([$shc_archive is missing])])
  done
])

AC_DEFUN([SHC_CHECK_FRONTENDS], [
  PKG_CHECK_MODULES([GLSLANG], [glslang])
  SHC_STATIC_LIBS([GLSLANG_LIBS], [glslang], [SPIRV glslang MachineIndependent? OSDependent?
    OGLCompiler? GenericCodeGen? glslang-default-resource-limits])
  PKG_CHECK_MODULES([VKD3D], [libvkd3d-shader])
  SHC_STATIC_LIBS([VKD3D_STATIC_LIBS], [libvkd3d-shader], [vkd3d-shader])
  AC_SUBST([VKD3D_STATIC_LIBS])
  AC_DEFINE_UNQUOTED([VKD3D_RELEASE], ["$($PKG_CONFIG --modversion libvkd3d-shader)"],
    [The release of vkd3d that the worker links.])
])
