libcommon_la_SOURCES += \
	common/request/dxbc.c common/request/dxbc.h \
	common/request/encoding.c common/request/encoding.h \
	common/request/fields.c common/request/fields.h common/request/options.def \
	common/request/interface.c \
	common/request/normalize.c common/request/normalize.h \
	common/request/pairs.c common/request/pairs.h \
	common/request/reduce.c common/request/reduce.h \
	common/request/reflection.c common/request/reflection.h \
	common/request/relevance.c common/request/rule.h \
	common/request/resources.c \
	common/request/result.c common/request/result.h \
	common/request/sieve.c common/request/sieve.h \
	common/request/sources.c \
	common/request/summary.h

# Clients only read summaries, so they build without the SPIR-V headers.
if FULL
libcommon_la_SOURCES += common/request/summary.c
endif
