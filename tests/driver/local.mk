check_LIBRARIES += libtestdriver.a
libtestdriver_a_SOURCES = \
	tests/driver/driver.h \
	tests/driver/generate.c tests/driver/generate.h \
	tests/driver/image.c \
	tests/driver/opengl.c \
	tests/driver/reflect.c tests/driver/reflect.h \
	tests/driver/vulkan.c
DRIVER_LIBS = libtestdriver.a -lvulkan -lEGL -lOpenGL -lm

check_PROGRAMS += tests/driver/test_harness
TESTS += tests/driver/test_harness
tests_driver_test_harness_LDADD = $(DRIVER_LIBS) $(TEST_LIBS)

check_PROGRAMS += tests/driver/test_retain_outputs
TESTS += tests/driver/test_retain_outputs
tests_driver_test_retain_outputs_LDADD = $(PASS_TEST_LIBS)

check_PROGRAMS += tests/driver/test_same_buffers
TESTS += tests/driver/test_same_buffers
tests_driver_test_same_buffers_LDADD = $(PASS_TEST_LIBS)
