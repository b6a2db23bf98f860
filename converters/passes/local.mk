noinst_LIBRARIES += libpasses.a
libpasses_a_SOURCES = \
	converters/passes/compact_temps.c \
	converters/passes/optimize.c \
	converters/passes/optimizer.cpp converters/passes/optimizer.h \
	converters/passes/output_lives.c converters/passes/output_lives.h \
	converters/passes/pass.h \
	converters/passes/passes.c converters/passes/passes.h \
	converters/passes/retain_geometry_outputs.c \
	converters/passes/strip_debug.c \
	converters/passes/temp_lives.c converters/passes/temp_lives.h

# What a program that runs passes links, before libcommon.la.
PASSES_LIBS = libpasses.a libspirv.a $(SPIRV_TOOLS_LIBS) -lstdc++ -lm
