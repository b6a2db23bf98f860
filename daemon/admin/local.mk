libdaemon_a_SOURCES += daemon/admin/admin.h
libdaemon_a_SOURCES += daemon/admin/admin.c daemon/admin/stats.c
