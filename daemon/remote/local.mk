libdaemon_a_SOURCES += \
	daemon/remote/address.c daemon/remote/address.h \
	daemon/remote/connection.c daemon/remote/connection.h \
	daemon/remote/private.h \
	daemon/remote/remote.c daemon/remote/remote.h \
	daemon/remote/resolver.c daemon/remote/resolver.h \
	daemon/remote/thread.c \
	daemon/remote/value.c daemon/remote/value.h
