libdaemon_a_SOURCES += \
	daemon/admin/compact.c \
	daemon/admin/export.c \
	daemon/admin/import.c \
	daemon/admin/warm.c \
	daemon/background.c daemon/background.h \
	daemon/chore.c daemon/chore.h \
	daemon/pack/catalog.c daemon/pack/catalog.h \
	daemon/pack/format.h \
	daemon/pack/layers.c daemon/pack/layers.h \
	daemon/pack/merge.c daemon/pack/merge.h \
	daemon/pack/pack.h \
	daemon/pack/reader.c \
	daemon/pack/writer.c \
	daemon/store/compact.c daemon/store/compact.h \
	daemon/warm.c daemon/warm.h
