libdaemon_a_SOURCES += daemon/codec/codec.c daemon/codec/codec.h
