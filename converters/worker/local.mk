# The converters and the C++ runtime are linked statically: the file's hash is their identity.
pkglibexec_PROGRAMS += shadercache-worker
shadercache_worker_SOURCES = \
	converters/worker/job_heap.c converters/worker/job_heap.h \
	converters/worker/main.c \
	converters/worker/seal.c converters/worker/seal.h \
	$(PLATFORM_SOURCE)
nodist_EXTRA_shadercache_worker_SOURCES = link-as.cpp
shadercache_worker_CPPFLAGS = $(AM_CPPFLAGS) $(SECCOMP_CFLAGS) -DPLATFORM_CONFINEMENT
shadercache_worker_LDFLAGS = -Wc,-static-libstdc++ -Wc,-static-libgcc
shadercache_worker_LDADD = $(CONVERT_ARCHIVES) $(SECCOMP_LIBS)
