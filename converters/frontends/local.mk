noinst_LIBRARIES += libfrontends.a
libfrontends_a_SOURCES = \
	converters/frontends/dxbc.c \
	converters/frontends/frontends.c converters/frontends/frontends.h \
	converters/frontends/glslang.cpp converters/frontends/glslang.h \
	converters/frontends/loose_uniforms.c \
	converters/frontends/source.c \
	converters/plain_heap.c

FRONTEND_LIBS = libfrontends.a $(GLSLANG_LIBS) $(VKD3D_STATIC_LIBS)
