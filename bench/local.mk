
noinst_PROGRAMS += bench/passes
bench_passes_SOURCES = bench/passes.c tests/passes/cross.c
bench_passes_LDADD = $(PASSES_LIBS) libcommon.la -lspirv-cross-c-shared
