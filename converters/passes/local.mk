noinst_LIBRARIES += libpasses.a
libpasses_a_SOURCES = \
	converters/passes/pass.h \
	converters/passes/passes.c converters/passes/passes.h \
	converters/passes/strip_debug.c

# What a program that runs passes links, before libcommon.la.
PASSES_LIBS = libpasses.a libspirv.a $(SPIRV_TOOLS_LIBS) -lstdc++ -lm
