# The shared library is the oracle. The archive adds only the checksum, which the other hides.
DXBC_SAMPLE_LIBS = $(VKD3D_LIBS) $(VKD3D_STATIC_LIBS)
