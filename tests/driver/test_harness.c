/* The harness itself gives known answers, so that its comparisons mean something. */
#include "tests/driver/generate.h"
#include "tests/support/suite.h"
#include "tests/support/tools.h"

START_TEST(compute_reads_buffers_and_values)
{
    struct buffer module =
        tool_compile("comp", "#version 450\n"
                             "layout(constant_id = 7) const uint N = 1;\n"
                             "layout(set = 1, binding = 2) uniform In { uint a; };\n"
                             "layout(binding = 3) buffer Out { uint b; };\n"
                             "void main() { b = a * N; }");
    static struct driver_memory memory = {.words[1][2][0] = 6};
    vulkan_dispatch(&(struct driver_job){.compute = buffer_span(&module),
                                         .values = &(shc_spec_value){.id = 7, .bits = 7},
                                         .value_count = 1,
                                         .memory = &memory});
    ck_assert_uint_eq(memory.words[0][3][0], 42);
    buffer_free(&module);
}
END_TEST

START_TEST(both_apis_draw_the_same_pixels)
{
    struct buffer vertex = tool_compile(
        "vert", "#version 450\n"
                "layout(location = 0) flat out float id; layout(location = 1) out vec2 at;\n"
                "void main() { id = gl_VertexIndex + 5;\n"
                "  at = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2;\n"
                "  gl_Position = vec4(at * 2 - 1, 0, 1); }");
    struct buffer fragment = tool_compile(
        "frag", "#version 450\n"
                "layout(location = 0) flat in float id; layout(location = 1) in vec2 at;\n"
                "layout(location = 0) out vec4 colour; void main() { colour = vec4(at, id, 1); }");
    const struct driver_image expected = vulkan_draw(
        &(struct driver_job){.vertex = buffer_span(&vertex), .fragment = buffer_span(&fragment)});
    ck_assert_float_eq_tol(expected.pixels[1][3][0], 3.5F / DRIVER_SIDE, 1e-5F);
    ck_assert_float_eq_tol(expected.pixels[1][3][1], 1.5F / DRIVER_SIDE, 1e-5F);
    ck_assert_float_eq(expected.pixels[1][3][2], 5);

    const char *options = _i ? "--es --version 300" : "--no-es --version 450";
    struct buffer texts[] = {tool_convert(buffer_span(&vertex), options),
                             tool_convert(buffer_span(&fragment), options)};
    const struct driver_image actual = opengl_draw(
        &(struct driver_job){.vertex = buffer_span(&texts[0]), .fragment = buffer_span(&texts[1])});
    assert_same_image(&actual, &expected, 1e-3F);
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
    buffer_free(&vertex);
    buffer_free(&fragment);
}
END_TEST

START_TEST(generated_programs_survive_the_reference_optimizer)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct buffer text = generate_program(seed, 12);
        struct buffer before = tool_compile("comp", (const char *)text.data), after;
        ck_assert(tool_run("spirv-opt -O - -o -", buffer_span(&before), &after));
        ck_assert(assert_same_buffers(buffer_span(&before), buffer_span(&after), nullptr, 0, seed));
        buffer_free(&text);
        buffer_free(&before);
        buffer_free(&after);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("driver harness");
    TCase *group = suite_add_group(suite, "harness");
    tcase_add_test(group, compute_reads_buffers_and_values);
    tcase_add_loop_test(group, both_apis_draw_the_same_pixels, 0, 2);
    tcase_add_test(group, generated_programs_survive_the_reference_optimizer);
    return suite;
}
