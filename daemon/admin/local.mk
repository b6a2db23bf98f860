libdaemon_a_SOURCES += daemon/admin/admin.h
