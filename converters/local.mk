noinst_LIBRARIES += libconvert.a
libconvert_a_SOURCES = \
	converters/backends/backend.h \
	converters/backends/cross.cpp converters/backends/cross.hpp \
	converters/backends/edits.cpp \
	converters/backends/glsl_hlsl.cpp \
	converters/backends/msl.cpp \
	converters/backends/reflect.cpp \
	converters/convert.c converters/convert.h

CONVERT_ARCHIVES = libconvert.a $(FRONTEND_LIBS) $(PASSES_ARCHIVES) libcommon.la $(SPIRV_CROSS_LIBS)
# What a C program that converts links.
CONVERT_LIBS = $(CONVERT_ARCHIVES) -lstdc++ -lm
