noinst_LIBRARIES += libpasses.a
libpasses_a_SOURCES = \
	converters/passes/compact_temps.c \
	converters/passes/inherit_qualifiers.c converters/passes/inherit_qualifiers.h \
	converters/passes/inherit_qualifiers_flatten.c \
	converters/passes/inherit_qualifiers_flatten.h \
	converters/passes/inherit_qualifiers_push.c \
	converters/passes/inherit_qualifiers_redirect.c \
	converters/passes/inherit_qualifiers_scan.c \
	converters/passes/optimize.c \
	converters/passes/optimizer.cpp converters/passes/optimizer.h \
	converters/passes/output_lives.c converters/passes/output_lives.h \
	converters/passes/pass.h \
	converters/passes/passes.c converters/passes/passes.h \
	converters/passes/retain_geometry_outputs.c \
	converters/passes/retain_geometry_outputs_scan.c \
	converters/passes/specialize.c converters/passes/specialize.h \
	converters/passes/specialize_arrays.c \
	converters/passes/specialize_branches.c converters/passes/specialize_branches.h \
	converters/passes/specialize_dead_code.c \
	converters/passes/specialize_fold.c \
	converters/passes/specialize_propagate.c \
	converters/passes/strip_debug.c \
	converters/passes/temp_lives.c converters/passes/temp_lives.h

PASSES_ARCHIVES = libpasses.a libspirv.a $(SPIRV_TOOLS_LIBS)
# What a C program that runs passes links, before libcommon.la.
PASSES_LIBS = $(PASSES_ARCHIVES) -lstdc++ -lm
