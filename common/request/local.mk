libcommon_la_SOURCES += \
	common/request/encoding.h \
	common/request/normalize.h \
	common/request/result.h \
	common/request/summary.h
