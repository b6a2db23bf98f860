bin_PROGRAMS += shadercache-spirv-cross
shadercache_spirv_cross_SOURCES = \
	cli/files.c \
	cli/spool.c \
	cli/spirv-cross/command.h \
	cli/spirv-cross/flags.c cli/spirv-cross/flags.def \
	cli/spirv-cross/main.c \
	cli/spirv-cross/real.c cli/spirv-cross/real.h \
	cli/spirv-cross/request.c
shadercache_spirv_cross_LDADD = libclient.la
shadercache_spirv_cross_LDFLAGS = $(QUICK_START_LDFLAGS)
dist_man_MANS += man/shadercache-spirv-cross.1
