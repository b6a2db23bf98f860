# Finds SPIRV-Cross's C++ archives, and defines CROSS_HAS_<struct>_<name> as 1 or 0 for each thing
# that only newer releases have: the NEWER rows of options.def, and the functions listed below.
AC_DEFUN([SHC_CHECK_SPIRV_CROSS], [
  AC_ARG_VAR([SPIRV_CROSS_CFLAGS], [compiler flags that find spirv_cross/spirv_msl.hpp])
  AC_ARG_VAR([SPIRV_CROSS_LIBS], [linker flags for SPIRV-Cross's C++ archives])
  : ${SPIRV_CROSS_LIBS:=-lspirv-cross-msl -lspirv-cross-hlsl -lspirv-cross-glsl \
-lspirv-cross-util -lspirv-cross-core}

  AC_MSG_CHECKING([for newer features of SPIRV-Cross])
  for shc_part in COMMON:glsl MSL:msl HLSL:hlsl; do
    echo "@%:@include <spirv_cross/spirv_${shc_part@%:@*:}.hpp>" >conftest.cpp
    $CXX -E $CPPFLAGS $SPIRV_CROSS_CFLAGS conftest.cpp >conftest.${shc_part%:*} 2>&AS_MESSAGE_LOG_FD ||
      AC_MSG_ERROR([SPIRV-Cross's C++ headers are missing])
  done
  shc_found=0
  m4_foreach_w([shc_feature], [
    MSL:get_fp_fast_math_flags MSL:emit_mesh_entry_point
    ]m4_esyscmd([sed -n 's/.*NEWER(\([A-Z][A-Z]*\), \([a-z_]*\)).*/\1:\2/p' common/request/options.def]), [
    shc_has=0
    grep -qw m4_bpatsubst(shc_feature, [.*:]) conftest.m4_bpatsubst(shc_feature, [:.*]) && shc_has=1
    shc_found=$((shc_found + shc_has))
    AC_DEFINE_UNQUOTED([CROSS_HAS_]m4_translit(shc_feature, [:], [_]), [$shc_has],
      [Whether SPIRV-Cross has this.])
  ])
  rm -f conftest.cpp conftest.COMMON conftest.MSL conftest.HLSL
  AC_MSG_RESULT([$shc_found])
])
