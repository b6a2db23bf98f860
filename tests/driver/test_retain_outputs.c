/* retain-geometry-outputs on a driver. Mesa happens to keep outputs across an emit, so an untouched
 * shader gives the right picture; zeroing them after each emit stands for a driver that does not.
 */
#include "converters/spirv/types.h"
#include "tests/driver/driver.h"
#include "tests/passes/support.h"
#include "tests/support/tools.h"

static const char vertex_source[] =
    "#version 450\n"
    "void main() { gl_PointSize = 1;\n"
    "  gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 3.5 - 0.875, 0, 1); }";

/* Member by member, as GLSL has no other way to write a block. */
static void zero(struct spirv_module *module, struct spirv_inst *before, uint32_t pointer)
{
    const uint32_t type = spirv_pointee(module, spirv_def(module, pointer)->type);
    const uint32_t opcode = spirv_def(module, type)->opcode;
    if (opcode != SpvOpTypeStruct && opcode != SpvOpTypeArray) {
        const uint32_t null = spirv_intern(module, SpvOpConstantNull, type, SPIRV_NO_WORDS);
        spirv_insert(module, before, SpvOpStore, 0, SPIRV_WORDS(pointer, null));
        return;
    }
    for (uint32_t i = 0; i < spirv_part_count(module, type); i++) {
        const uint32_t index = spirv_uint_constant(module, i);
        const uint32_t part =
            spirv_pointer_type(module, SpvStorageClassOutput, spirv_part_type(module, type, i));
        zero(module, before,
             spirv_insert(module, before, SpvOpAccessChain, part, SPIRV_WORDS(pointer, index))->id);
    }
}

static void poison_outputs(struct spirv_module *module, void *context)
{
    struct buffer *words = context;
    size_t count = words->size / 4;
    spirv_load(module, (const uint32_t *)words->data, count);
    const struct spirv_inst *entry = module->heads[SPIRV_ENTRY_POINTS].next;
    SPIRV_FOR_SECTION (inst, module, SPIRV_FUNCTIONS) {
        if (inst->opcode != SpvOpEmitVertex && inst->opcode != SpvOpEmitStreamVertex)
            continue;
        for (size_t i = 2 + spirv_string_words(spirv_string(entry, 2)); i < entry->count; i++) {
            const struct spirv_inst *variable = spirv_def(module, entry->operands[i]);
            if (variable->operands[0] == SpvStorageClassOutput)
                zero(module, inst->next, variable->id);
        }
    }
    const uint32_t *poisoned = spirv_write(module, &count);
    words->size = 0;
    buffer_append(words, poisoned, count * 4);
}

static void poison(struct buffer *module)
{
    struct error error;
    ck_assert_msg(spirv_with_module(poison_outputs, module, &error), "%s", error.message);
}

struct scene {
    struct buffer vertex, fragment;
    bool points;
};

static struct driver_image draw(const struct scene *scene, const struct buffer *geometry)
{
    return vulkan_draw(&(struct driver_job){.vertex = buffer_span(&scene->vertex),
                                            .geometry = buffer_span(geometry),
                                            .fragment = buffer_span(&scene->fragment),
                                            .points = scene->points});
}

static struct scene make_scene(const char *fragment_source, bool points)
{
    return (struct scene){tool_compile("vert", vertex_source),
                          tool_compile("frag", fragment_source), points};
}

static void free_scene(struct scene *scene)
{
    buffer_free(&scene->vertex);
    buffer_free(&scene->fragment);
}

/* Fails the test unless the poisoned result of the pass draws `expected`. Says whether the poison
 * spoils the picture without the pass. Frees the module. */
static bool is_cured(const struct scene *scene, struct buffer module,
                     const struct driver_image *expected)
{
    struct buffer retained =
        run_plan(&(struct pass_plan){.passes = SHC_PASS_RETAIN_GEOMETRY_OUTPUTS},
                 buffer_span(&module), nullptr);
    poison(&retained);
    poison(&module);
    const struct driver_image with = draw(scene, &retained), without = draw(scene, &module);
    assert_same_image(&with, expected, 0);
    buffer_free(&retained);
    buffer_free(&module);
    const float *a = &without.pixels[0][0][0], *b = &expected->pixels[0][0][0];
    for (size_t i = 0; i < sizeof without / sizeof *a; i++)
        if (a[i] != b[i])
            return true;
    return false;
}

static const struct {
    const char *file;
    /* At pixel (3, 3), which has 3/14 each of the second and third vertex. */
    float tint[4];
} cases[] = {
    {"geom_write_once.geom", {0.2F, 0.4F, 0.6F, 1}},
    {"geom_emit_in_callee.geom", {0.2F, 0.4F, 0.6F, 1}},
    {"geom_initializer.spvasm", {0.2F, 0.4F, 0.6F, 1}},
    {"geom_initializer_partial.spvasm", {0.2F, 0.4F, 0.6F, 1}},
    {"geom_modf_out.geom", {0, 1, 1, 1}},
    {"geom_partial_write.geom", {0.2F + 0.6F * 3 / 14, 0.4F, 0.6F, 1}},
    {"geom_two_entry_points.spvasm", {0.2F, 0.4F, 0.6F, 1}},
    {"geom_whole_block_store.spvasm", {0.2F, 0.4F, 0.6F, 1}},
};

/* The fragment shader decides on interpolation, and blending shows all three vertices. */
static const char tint_source[] = "#version 450\n"
                                  "layout(location = 0) in vec4 tint;\n"
                                  "layout(location = 0) out vec4 colour;\n"
                                  "void main() { colour = tint; }";

START_TEST(cases_fail_without_the_pass_and_are_right_with_it)
{
    struct scene scene = make_scene(tint_source, false);
    struct buffer module = load_case(cases[_i].file);
    struct buffer retained = run_changing(SHC_PASS_RETAIN_GEOMETRY_OUTPUTS, buffer_span(&module));
    const struct driver_image expected = draw(&scene, &retained);
    for (size_t i = 0; i < 4; i++)
        ck_assert_float_eq_tol(expected.pixels[3][3][i], cases[_i].tint[i], 1e-4F);
    ck_assert(is_cured(&scene, module, &expected));
    buffer_free(&retained);
    free_scene(&scene);
}
END_TEST

/* Only stream 0 is drawn, so the second round swaps the streams. */
START_TEST(both_streams_are_retained)
{
    struct buffer text = read_file(SOURCE_DIR "/tests/cases/geom_two_streams.geom");
    for (char *at = (char *)text.data; _i && (at = strstr(at, "stream = ")); at++)
        at[strlen("stream = ")] ^= 1;
    struct scene scene = make_scene(_i ? "#version 450\n"
                                         "layout(location = 1) flat in float second;\n"
                                         "layout(location = 0) out vec4 colour;\n"
                                         "void main() { colour = vec4(second); }"
                                       : tint_source,
                                    true);
    struct buffer module = tool_compile("geom", (const char *)text.data);
    const struct driver_image expected = draw(&scene, &module);
    ck_assert_float_eq(expected.pixels[0][0][1], _i ? 7 : 0.4F);
    ck_assert(is_cured(&scene, module, &expected));
    buffer_free(&text);
    free_scene(&scene);
}
END_TEST

/* llvmpipe runs the GLSL, as a translation layer would. */
START_TEST(the_glsl_is_right_on_opengl)
{
    struct buffer source = load_case(cases[_i].file);
    struct buffer modules[] = {
        tool_compile("vert", vertex_source),
        run_changing(SHC_PASS_RETAIN_GEOMETRY_OUTPUTS, buffer_span(&source))};
    poison(&modules[1]);
    struct buffer texts[ARRAY_SIZE(modules)];
    for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
        texts[i] = tool_convert(buffer_span(&modules[i]), "--no-es --version 450");
    /* The one block has no names, so SPIRV-Cross makes them up. */
    const bool is_block = strstr(cases[_i].file, "block");
    char fragment[256];
    snprintf(fragment, sizeof fragment,
             "#version 450\nlayout(location = 0) %s;\nlayout(location = 0) out vec4 colour;\n"
             "void main() { colour = %s; }",
             is_block ? "in _5 { flat vec4 _m0; } tint" : "flat in vec4 tint",
             is_block ? "tint._m0" : "tint");
    const struct driver_image image =
        opengl_draw(&(struct driver_job){.vertex = buffer_span(&texts[0]),
                                         .geometry = buffer_span(&texts[1]),
                                         .fragment = span_of(fragment, strlen(fragment))});
    /* A flat value comes from the last vertex, which is the one furthest from the write. */
    for (size_t i = 1; i < 4; i++)
        ck_assert_float_eq_tol(image.pixels[3][3][i], cases[_i].tint[i], 1e-4F);
    for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
        buffer_free(&modules[i]);
        buffer_free(&texts[i]);
    }
    buffer_free(&source);
}
END_TEST

#define VARYINGS(direction)                                                              \
    "#version 450\n"                                                                     \
    "struct Pair { vec2 a; float b; };\n"                                                \
    "layout(location = 0) flat " direction " vec4 v;\n"                                  \
    "layout(location = 1) flat " direction " float list[3];\n"                           \
    "layout(location = 4) " direction " Block { flat vec2 m; flat Pair pair; } block;\n" \
    "layout(location = 7) " direction " Item { flat float f; flat vec2 g; } items[2];\n"

/* In a statement, # stands for a digit. */
static const char *const statements[] = {"v = vec4(#, #, #, #);",
                                         "v.xz = vec2(#, n);",
                                         "v.yw = v.wx + #;",
                                         "v[n & 3] = #;",
                                         "modf(vec4(#.5, #.5, n, #), v);",
                                         "list = float[](#, #, n);",
                                         "list[# % 3] = #;",
                                         "list[n % 3] += #;",
                                         "block.m = vec2(#, n);",
                                         "block.m.y = block.pair.b;",
                                         "block.pair = Pair(vec2(#), #);",
                                         "block.pair.a.x = list[# % 3];",
                                         "items[# & 1].f = #;",
                                         "items[n & 1].g = vec2(#, items[# & 1].f);",
                                         "items[# & 1].g.x = items[n & 1].f + #;",
                                         "reset();",
                                         "reset(); emit();",
                                         "reset(); emit();",
                                         "emit();"};

static void add_statement(struct buffer *text, uint64_t *seed, const char *pattern)
{
    for (; *pattern; pattern++)
        buffer_printf(text, "%c", *pattern == '#' ? '1' + (int)random_below(seed, 9) : *pattern);
}

static void add_block(struct buffer *text, uint64_t *seed, uint32_t depth, uint32_t callees)
{
    static const char *const heads[] = {"if (n % 3 == # % 3)", "if (n < #)",
                                        "for (int i = 0; i < # % 3; i++)"};
    buffer_printf(text, "{\n");
    for (uint32_t left = 2 + random_below(seed, 3); left; left--) {
        const uint32_t form = random_below(seed, 10);
        if (form < 2 && depth) {
            add_statement(text, seed, heads[random_below(seed, ARRAY_SIZE(heads))]);
            add_block(text, seed, depth - 1, callees);
        } else if (form < 4 && callees) {
            buffer_printf(text, "f%u();\n", random_below(seed, callees));
        } else if (form == 4) {
            add_statement(text, seed, "if (n == #) return;");
        } else {
            add_statement(text, seed, statements[random_below(seed, ARRAY_SIZE(statements))]);
        }
    }
    buffer_printf(text, "}\n");
}

/* Each vertex is a point on a pixel of its own. */
static struct buffer generate_geometry(uint64_t seed)
{
    struct buffer text = {};
    buffer_printf(
        &text, "%s",
        VARYINGS(
            "out") "layout(points) in; layout(points, max_vertices = 16) out;\n"
                   "int n;\n"
                   "void reset() { v = vec4(n + 1); list = float[](1, 2, 3); block.m = vec2(4);\n"
                   "  block.pair = Pair(vec2(5), 6); items[0].f = items[1].f = 7;\n"
                   "  items[0].g = items[1].g = vec2(8); }\n"
                   "void send() { gl_PointSize = 1;\n"
                   "  gl_Position = vec4(vec2(n & 7, n >> 3) / 4 - 0.875, 0, 1);\n"
                   "  EmitVertex(); n++; }\n"
                   "#define emit() if (n < 16) send()\n");
    for (uint32_t i = 0; i < 3; i++) {
        buffer_printf(&text, "void f%u()", i);
        add_block(&text, &seed, 2, i);
    }
    buffer_printf(&text, "void main() { n = gl_PrimitiveIDIn; reset(); send(); reset();\n"
                         "f2(); f1(); emit(); }\n");
    const struct buffer module = tool_compile("geom", (const char *)text.data);
    buffer_free(&text);
    return module;
}

START_TEST(generated_programs_draw_the_same)
{
    struct scene scene = make_scene(
        VARYINGS(
            "in") "layout(location = 0) out vec4 colour;\n"
                  "void main() { colour = v + 16 * vec4(list[0], list[1], list[2], block.pair.b)\n"
                  "  + 256 * vec4(block.m, block.pair.a) + 4096 * vec4(items[0].g, items[1].g)\n"
                  "  + 65536 * vec4(items[0].f, items[1].f, 0, 0); }",
        true);
    const uint64_t rounds = tests_are_long() ? 300 : 12;
    uint64_t cured = 0;
    for (uint64_t seed = 0; seed < rounds; seed++) {
        const struct buffer module = generate_geometry(seed);
        const struct driver_image expected = draw(&scene, &module);
        cured += is_cured(&scene, module, &expected);
    }
    ck_assert_uint_gt(cured, rounds / 8);
    free_scene(&scene);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("retain-geometry-outputs on a driver");
    TCase *group = suite_add_group(suite, "retain");
    tcase_add_loop_test(group, cases_fail_without_the_pass_and_are_right_with_it, 0,
                        ARRAY_SIZE(cases));
    tcase_add_loop_test(group, both_streams_are_retained, 0, 2);
    tcase_add_loop_test(group, the_glsl_is_right_on_opengl, 0, ARRAY_SIZE(cases));
    tcase_add_test(group, generated_programs_draw_the_same);
    return suite;
}
