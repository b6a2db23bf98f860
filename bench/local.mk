EXTRA_PROGRAMS += bench/bench
bench_bench_SOURCES = \
	bench/blobs.c \
	bench/direct.cpp bench/direct.h bench/direct_sources.cpp \
	bench/drop_in.c \
	bench/eviction.c \
	bench/hits.c \
	bench/latency.c bench/latency.h \
	bench/main.c \
	bench/measure.c bench/measure.h \
	bench/million.c \
	bench/misses.c \
	bench/passes.c \
	bench/packs.c \
	bench/peers.c bench/peers.h \
	bench/processes.c \
	bench/remote.c \
	bench/rig.c bench/rig.h \
	bench/shim.c \
	bench/sources.c \
	bench/starts.c \
	bench/suites.h \
	bench/targets.c \
	tests/sources/dxbc_sample.c \
	bench/workload.c bench/workload.h
bench_bench_LDADD = $(DXBC_SAMPLE_LIBS) $(GLSLANG_LIBS) $(PASSES_LIBS) \
	libclient.la -lspirv-cross-msl -lspirv-cross-hlsl -lspirv-cross-glsl -lspirv-cross-core \
	$(DAEMON_LIBS) -llmdb -lm
