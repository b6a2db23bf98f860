# The converters and the C++ runtime are linked statically: the file's hash is their identity.
pkglibexec_PROGRAMS += shadercache-worker
WORKER_HEAP_SOURCES = \
	converters/worker/job_heap.c converters/job_heap.h \
	converters/worker/job_heap_sanitized.c \
	converters/worker/seal.c converters/worker/seal.h \
	converters/worker/snapshot.c converters/worker/snapshot.h
shadercache_worker_SOURCES = converters/worker/main.c $(WORKER_HEAP_SOURCES) $(PLATFORM_SOURCE)
nodist_EXTRA_shadercache_worker_SOURCES = link-as.cpp
shadercache_worker_CPPFLAGS = $(AM_CPPFLAGS) $(SECCOMP_CFLAGS) -DPLATFORM_CONFINEMENT
# A sanitizer must intercept each throw, or it takes the unwound frames for live ones.
if !SANITIZER_REPORTS
shadercache_worker_LDFLAGS = -Wc,-static-libstdc++ -Wc,-static-libgcc
endif
shadercache_worker_LDADD = $(CONVERT_ARCHIVES) $(SECCOMP_LIBS)
