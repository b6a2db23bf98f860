libdaemon_a_SOURCES += \
	daemon/pack/catalog.c daemon/pack/catalog.h \
	daemon/pack/format.h \
	daemon/pack/layers.c daemon/pack/layers.h \
	daemon/pack/merge.c daemon/pack/merge.h \
	daemon/pack/pack.h \
	daemon/pack/reader.c \
	daemon/pack/writer.c
