libdaemon_a_SOURCES += daemon/store/store.h
