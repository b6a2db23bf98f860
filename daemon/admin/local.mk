libdaemon_a_SOURCES += \
	daemon/admin/admin.c daemon/admin/admin.h \
	daemon/admin/compact.c \
	daemon/admin/disassemble.c \
	daemon/admin/evict.c \
	daemon/admin/explain.c \
	daemon/admin/export.c \
	daemon/admin/import.c \
	daemon/admin/list.c \
	daemon/admin/misses.c \
	daemon/admin/pin.c \
	daemon/admin/selection.c daemon/admin/selection.h \
	daemon/admin/show.c \
	daemon/admin/stats.c \
	daemon/admin/verify.c \
	daemon/admin/warm.c
