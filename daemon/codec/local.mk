libdaemon_a_SOURCES += \
	daemon/codec/codec.c daemon/codec/codec.h \
	daemon/codec/shapes.c daemon/codec/shapes.h \
	daemon/codec/transform.c daemon/codec/transform.h
