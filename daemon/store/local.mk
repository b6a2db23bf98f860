libdaemon_a_SOURCES += \
	daemon/store/audit.c daemon/store/audit.h \
	daemon/store/compact.c daemon/store/compact.h \
	daemon/store/contents.c daemon/store/contents.h \
	daemon/store/database.c daemon/store/database.h \
	daemon/store/filter.c \
	daemon/store/key_filter.h \
	daemon/store/nearest.c daemon/store/nearest.h \
	daemon/store/open.c \
	daemon/store/prefetch.c \
	daemon/store/private.h \
	daemon/store/repair.c \
	daemon/store/report.c \
	daemon/store/rows.c daemon/store/rows.h \
	daemon/store/scan.c daemon/store/scan.h \
	daemon/store/space.c daemon/store/space.h \
	daemon/store/store.c daemon/store/store.h \
	daemon/store/task.h \
	daemon/store/thread.c \
	daemon/store/traffic.c \
	daemon/store/upkeep.c
