libdaemon_a_SOURCES += daemon/admin/admin.h
libdaemon_a_SOURCES += daemon/admin/evict.c daemon/admin/list.c daemon/admin/pin.c \
	daemon/admin/selection.c daemon/admin/selection.h daemon/admin/show.c daemon/admin/verify.c
libdaemon_a_SOURCES += daemon/admin/disassemble.c daemon/admin/explain.c
libdaemon_a_SOURCES += daemon/admin/admin.c daemon/admin/stats.c
