noinst_LIBRARIES += libjson.a
libjson_a_SOURCES = \
	common/json/config.c \
	common/json/difference.c \
	common/json/explain.c \
	common/json/json.h \
	common/json/names.c \
	common/json/reflection.c \
	common/json/result.c \
	common/json/values.c common/json/values.h
