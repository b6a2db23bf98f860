libdaemon_a_SOURCES += \
	daemon/pack/format.h \
	daemon/pack/pack.h \
	daemon/pack/reader.c \
	daemon/pack/writer.c
