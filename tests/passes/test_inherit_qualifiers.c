#include "tests/driver/driver.h"
#include "tests/passes/support.h"
#include "tests/support/tools.h"

#include <stdio.h>
#include <stdlib.h>

static const struct dialect {
    shc_target target;
    const char *options;
} msl = {SHC_TARGET_MSL, "--msl --msl-version 20300"},
  hlsl = {SHC_TARGET_HLSL, "--hlsl --shader-model 50"},
  dialects[] = {{SHC_TARGET_SPIRV, nullptr},
                {SHC_TARGET_GLSL, "--no-es --version 450"},
                {SHC_TARGET_ESSL, "--es --version 320"},
                {SHC_TARGET_GLSL, "--no-es --version 400"},
                {SHC_TARGET_ESSL, "--es --version 300"}};

enum {
    GLSL_450 = 1,
    ESSL_320,
    GLSL_400,
    ESSL_300
};

/* Text, or for SPIR-V a module. */
static struct buffer convert(const struct buffer *module, const struct dialect *dialect)
{
    const struct pass_plan plan = {.passes = SHC_PASS_INHERIT_QUALIFIERS,
                                   .target = dialect->target};
    struct buffer after = run_plan(&plan, buffer_span(module), nullptr);
    if (!dialect->options)
        return after;
    const struct buffer text = tool_convert(buffer_span(&after), dialect->options);
    buffer_free(&after);
    return text;
}

/* Each expectation is the end of a field's flattened name, "=", and a letter for each qualifier. */
static const struct struct_case {
    const char *file, *fields;
} cases[] = {
    {"struct_array_flat.frag",
     "pairs_0_colour=f pairs_0_weight=f pairs_1_colour=f pairs_1_weight=f shade="},
    {"struct_block_members.frag",
     "hard_colour=f hard_weight=f soft_colour= soft_weight= centre_colour=c centre_weight=c "
     "screen_colour=n screen_weight=n fine_colour=s fine_weight=s"},
    {"struct_member_only_flat.spvasm", "data_colour=f data_weight="},
    {"struct_nested_flat.frag", "inner_colour=f data_weights=f data_turn=f"},
    {"struct_shared_type.frag", "hard_colour=f hard_weight=f soft_colour= soft_weight="},
    {"struct_invariant_shared.vert", "hard_colour=fi hard_weight=fi soft_colour= soft_weight="},
};

static void assert_qualifiers(const char *text, const char *fields, const char *const words[5])
{
    char name[32], letters[8];
    for (int used; sscanf(fields, " %31[^=]%7[=a-z]%n", name, letters, &used) == 2;
         fields += used) {
        const char *start = strstr(text, name);
        ck_assert_msg(start, "%s is missing", name);
        while (start[-1] != '\n')
            start--;
        const size_t length = strcspn(start, "\n");
        for (size_t i = 0; i < 5; i++) {
            const bool has = words[i] && memmem(start, length, words[i], strlen(words[i]));
            ck_assert_msg(!words[i] || has == (strchr(letters, "fcnsi"[i]) != nullptr),
                          "wrong qualifiers: %.*s", (int)length, start);
        }
    }
}

START_TEST(every_field_has_its_qualifiers)
{
    static const char *const in_glsl[] = {"flat ", "centroid ", "noperspective ", "sample ",
                                          "invariant "};
    const struct struct_case *c = &cases[_i];
    const char *stage = strstr(c->file, ".vert") ? "vert" : "frag";
    struct buffer module = load_case(c->file);
    for (size_t i = GLSL_450; i < ARRAY_SIZE(dialects); i++) {
        struct buffer text = convert(&module, &dialects[i]);
        assert_qualifiers((const char *)text.data, c->fields, in_glsl);
        /* ESSL 3.00 has no `sample`, and the spirv-cross program prints `invariant` after `flat`,
         * which only the newer versions take. */
        if (!(i == ESSL_300 && strstr(c->fields, "=s")) &&
            !(i >= GLSL_400 && strstr(c->fields, "=fi")))
            tool_assert_compiles(stage, (const char *)text.data);
        buffer_free(&text);
    }
    struct buffer metal = convert(&module, &msl), direct3d = convert(&module, &hlsl);
    if (strcmp(stage, "frag") == 0) /* Metal states interpolation on the fragment side alone */
        assert_qualifiers(
            (const char *)metal.data, c->fields,
            (const char *[]){"flat", "centroid_", "_no_perspective", "sample_", nullptr});
    assert_qualifiers(
        strstr((const char *)direct3d.data, "struct SPIRV_Cross_"), c->fields,
        (const char *[]){"nointerpolation ", "centroid ", "noperspective ", "sample ", "precise "});
    buffer_free(&metal);
    buffer_free(&direct3d);
    buffer_free(&module);
}
END_TEST

#define HEAD "#version 450\nstruct Pair { vec4 colour; float weight; };\n"
/* Perspective makes noperspective tell, and no two vertices have the same values. */
#define VERTEX(declarations, body)                                                            \
    HEAD declarations                                                                         \
        "\nvoid main() { vec2 at = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);\n"          \
        "Pair p = Pair(vec4(at, 0.5, 1), 1 + at.x), q = Pair(vec4(2, at.yx, 3), 2 - at.y);\n" \
        "gl_Position = vec4(at * 4 - 1, 0, 1) * (1 + at.x);\n" body " }"
#define FRAGMENT(declarations, value)                                                  \
    HEAD declarations "\nlayout(location = 0) out vec4 result; void main() { int i = " \
                      "int(gl_FragCoord.x) & 1; result = " value "; }"
#define ARRAY_BLOCK "Varyings { flat Pair pairs[2]; vec4 shade; }"
#define LIGHTS(way)                                     \
    "struct A { vec4 dir_x; }; struct B { vec4 x; };\n" \
    "layout(location = 0) " way " A light; layout(location = 1) " way " B light_dir;"

/* The stages are sources or the names of cases. `last` is the last dialect that can express them.
 */
static const struct pipeline {
    size_t last;
    const char *stages[5];
} pipelines[] = {
    {ESSL_300,
     {VERTEX("layout(location = 0) out " ARRAY_BLOCK " o;",
             "int k = gl_VertexIndex & 1; o.pairs[k] = p; o.pairs[1 - k] = q; o.shade = p.colour;"),
      [4] = "struct_array_flat.frag"}},
    {ESSL_300, {"struct_whole_copies.spvasm", [4] = "struct_array_flat.frag"}},
    {GLSL_450,
     {VERTEX("layout(location = 0) out Varyings { flat Pair hard; Pair soft; centroid Pair centre; "
             "noperspective Pair screen; sample Pair fine; };",
             "hard = p; soft = q; centre = p; screen = q; fine = p;"),
      [4] = "struct_block_members.frag"}},
    {ESSL_300,
     {VERTEX("struct Inner { vec4 colour; int count; }; struct Outer { Inner inner; float "
             "weights[2]; mat2 turn; };\n"
             "layout(location = 0) flat out Outer data;",
             "data = Outer(Inner(p.colour, 3), float[](9, q.weight), mat2(q.colour + 1));"),
      [4] = "struct_nested_flat.frag"}},
    {ESSL_320, {"struct_invariant_shared.vert", [4] = "struct_shared_type.frag"}},
    /* Two leaves would be light_dir_x, and the stages meet them in opposite orders. */
    {ESSL_300,
     {VERTEX(LIGHTS("out"), "light.dir_x = p.colour; light_dir.x = q.colour;"),
      [4] = FRAGMENT(LIGHTS("in"), "light_dir.x - light.dir_x")}},
    {GLSL_400,
     {VERTEX("struct Two { Pair a[2]; }; layout(location = 0) out Two two[2];",
             "two = Two[](Two(Pair[](p, q)), Two(Pair[](q, q))); modf(p.colour * 3, "
             "two[gl_VertexIndex / 9].a[0].colour);"),
      [4] = FRAGMENT("struct Two { Pair a[2]; }; layout(location = 0) in Two two[2];",
                     "two[i].a[int(gl_FragCoord.y) & 1].colour + two[1].a[i].colour[i]")}},
    {GLSL_400,
     {VERTEX("layout(location = 0) out " ARRAY_BLOCK " o;",
             "o.pairs = Pair[](Pair(vec4(1, 2, 3, 4), 5), Pair(vec4(6), 7)); o.shade = q.colour;"),
      [3] = HEAD "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;\n"
                 "layout(location = 0) in " ARRAY_BLOCK
                 " a[]; layout(location = 0) out " ARRAY_BLOCK " b;\n"
                 "void main() { for (int i = 0; i < 3; i++) { b.pairs[0] = a[i].pairs[1]; "
                 "b.pairs[1] = a[2 - i].pairs[0];\n"
                 "b.shade = a[i].shade; gl_Position = gl_in[i].gl_Position; EmitVertex(); } }",
      "struct_array_flat.frag"}},
    {GLSL_400,
     {VERTEX("layout(location = 0) out Pair first;", "first = p;"),
      HEAD "layout(vertices = 3) out; layout(location = 0) in Pair first[];\n"
           "layout(location = 0) out Pair second[]; layout(location = 2) patch out Pair all[3];\n"
           "void main() { second[gl_InvocationID] = first[gl_InvocationID]; all[gl_InvocationID] = "
           "first[2 - gl_InvocationID];\n"
           "gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;\n"
           "gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = "
           "gl_TessLevelOuter[2] = 1; }",
      HEAD "layout(triangles) in; layout(location = 0) in Pair second[]; layout(location = 2) "
           "patch in Pair all[3];\n"
           "layout(location = 0) out Pair third;\n"
           "void main() { int i = int(gl_TessCoord.y + 2 * gl_TessCoord.z); third = "
           "Pair(second[i].colour, all[i].weight);\n"
           "gl_Position = gl_in[i].gl_Position; }",
      [4] = FRAGMENT("layout(location = 0) in Pair third;", "third.colour * third.weight")}},
};

static struct driver_image draw(const struct buffer stages[5], bool as_text)
{
    static struct driver_memory memory = {.words[0][0] = {0x3f800000, 0, 0, 0, 0x40000000}};
    const struct driver_job job = {.vertex = buffer_span(&stages[0]),
                                   .control = buffer_span(&stages[1]),
                                   .evaluation = buffer_span(&stages[2]),
                                   .geometry = buffer_span(&stages[3]),
                                   .fragment = buffer_span(&stages[4]),
                                   .memory = &memory};
    return as_text ? opengl_draw(&job) : vulkan_draw(&job);
}

START_TEST(stages_converted_apart_link_and_draw_the_same)
{
    static const char *const kinds[] = {"vert", "tesc", "tese", "geom", "frag"};
    const struct pipeline *pipeline = &pipelines[_i];
    struct buffer modules[5] = {};
    for (size_t i = 0; i < 5; i++) {
        const char *stage = pipeline->stages[i];
        if (stage)
            modules[i] = *stage == '#' ? tool_compile(kinds[i], stage) : load_case(stage);
    }
    const struct driver_image expected = draw(modules, false);
    for (const struct dialect *dialect = dialects; dialect <= &dialects[pipeline->last];
         dialect++) {
        struct buffer converted[5] = {};
        for (size_t i = 0; i < 5; i++)
            if (modules[i].size)
                converted[i] = convert(&modules[i], dialect);
        const struct driver_image actual = draw(converted, dialect->options);
        assert_same_image(&actual, &expected, 1e-3F);
        for (size_t i = 0; i < 5; i++)
            buffer_free(&converted[i]);
    }
    for (size_t i = 0; i < 5; i++) {
        if (modules[i].size) {
            struct buffer metal = convert(&modules[i], &msl);
            buffer_free(&metal);
        }
        buffer_free(&modules[i]);
    }
}
END_TEST

/* Each source, converted for the dialect, must hold the text. */
static const struct detail {
    size_t dialect;
    const char *stage, *source, *text;
} details[] = {
    {GLSL_450, "vert",
     VERTEX("struct Wide { float f; dvec3 d; mat2 m; Pair p; }; layout(location = 1, xfb_buffer = "
            "1, xfb_offset = 8) flat out Wide w;",
            "w.p = p;"),
     "layout(location = 6, xfb_buffer = 1, xfb_stride = 80, xfb_offset = 56) flat out vec4 "
     "io_w_p_colour;"},
    {ESSL_320, "frag",
     FRAGMENT("in B { layout(location = 4) Pair a; layout(location = 1) mediump float b; };",
              "a.colour * b"),
     "layout(location = 1) in float io_B_b;"},
    {GLSL_450, "frag",
     FRAGMENT("in B { layout(location = 4) Pair a; layout(location = 1) float b; };",
              "a.colour * b"),
     "layout(location = 5) float a_weight;"},
    {GLSL_450, "frag",
     FRAGMENT("layout(location = 0) in Pair a[2];",
              "interpolateAtOffset(a[i].colour, gl_FragCoord.xy)"),
     "return interpolateAtOffset(io_a_1_colour, "},
    {GLSL_450, "frag",
     FRAGMENT("layout(constant_id = 0) const int N = 2; layout(location = 0) flat in Pair a[N];",
              "a[i].colour"),
     "flat in Pair a[N];"},
    {GLSL_450, "frag",
     FRAGMENT("layout(constant_id = 0) const int N = 2; struct Row { Pair p; float w[N]; };\n"
              "layout(location = 0) flat in Row a; vec4 f(Row r) { return r.p.colour; }",
              "f(a)"),
     "flat in Row a;"},
    {GLSL_450, "tesc",
     HEAD "layout(vertices = 3) out; layout(location = 0) out B { Pair p[2]; } o[];\n"
          "void main() { o[gl_InvocationID].p[gl_PrimitiveID].weight = 1; }",
     "o[gl_InvocationID].p_1_weight = "},
    {ESSL_320, "tesc",
     HEAD "layout(vertices = 3) out; layout(location = 0) patch out B { Pair p; flat int n; };\n"
          "void main() { n = 1; }",
     ") patch out int io_B_n;"},
};

START_TEST(flattening_keeps_the_layout)
{
    const struct detail *detail = &details[_i];
    struct buffer module = tool_compile(detail->stage, detail->source),
                  text = convert(&module, &dialects[detail->dialect]);
    ck_assert_msg(strstr((const char *)text.data, detail->text), "%s", (const char *)text.data);
    tool_assert_compiles(detail->stage, (const char *)text.data);
    buffer_free(&module);
    buffer_free(&text);
}
END_TEST

/* Lavapipe ignores Flat on a member of a plain struct, so the answer is worked out here. */
START_TEST(a_flat_member_links_with_an_unqualified_output)
{
    struct buffer modules[] = {
        tool_compile("vert", VERTEX("layout(location = 0) out Pair data;",
                                    "data = p; gl_Position /= gl_Position.w;")),
        load_case("struct_member_only_flat.spvasm")};
    struct buffer texts[5] = {convert(&modules[0], &dialects[GLSL_450]),
                              [4] = convert(&modules[1], &dialects[GLSL_450])};
    const struct driver_image image = draw(texts, true);
    ck_assert_float_eq(image.pixels[2][3][0], 0);
    ck_assert_float_eq_tol(image.pixels[2][3][3], 1 + 3.5F / (2 * DRIVER_SIDE), 1e-5F);
    for (size_t i = 0; i < 2; i++) {
        buffer_free(&modules[i]);
        buffer_free(&texts[4 * i]);
    }
}
END_TEST

START_TEST(stripped_stages_link_by_location)
{
    struct buffer named[] = {tool_compile("vert", pipelines[0].stages[0]),
                             load_case("struct_array_flat.frag")};
    const struct driver_image expected = draw((struct buffer[]){named[0], [4] = named[1]}, false);
    struct buffer texts[2];
    for (size_t i = 0; i < 2; i++) {
        struct buffer stripped;
        ck_assert(tool_run("spirv-opt --strip-debug - -o -", buffer_span(&named[i]), &stripped));
        texts[i] = convert(&stripped, &dialects[ESSL_300]);
        buffer_free(&stripped);
        buffer_free(&named[i]);
    }
    const struct driver_image actual = draw((struct buffer[]){texts[0], [4] = texts[1]}, true);
    assert_same_image(&actual, &expected, 1e-3F);
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
}
END_TEST

START_TEST(a_varying_that_the_caller_renames_is_named_by_location)
{
    struct buffer module = load_case("struct_shared_type.frag");
    const shc_edit edit = {.kind = SHC_EDIT_RENAME_INPUT, .first = 0, .text = "first"};
    struct buffer after = run_plan(&(struct pass_plan){.passes = SHC_PASS_INHERIT_QUALIFIERS,
                                                       .target = SHC_TARGET_ESSL,
                                                       .edits = &edit,
                                                       .edit_count = 1},
                                   buffer_span(&module), nullptr);
    ck_assert_uint_eq(count_text(buffer_span(&after), "\"io_location1_0\""), 1);
    ck_assert_uint_eq(count_text(buffer_span(&after), "\"io_soft_weight\""), 1);
    buffer_free(&module);
    buffer_free(&after);
}
END_TEST

START_TEST(a_run_time_index_compiles_in_old_glsl)
{
    struct buffer module = tool_compile(
        "vert", HEAD "layout(location = 0) in float i; layout(location = 0) out Pair a[3];\n"
                     "void main() { a[int(i)].weight = 1; }");
    struct buffer text = convert(&module, &(struct dialect){SHC_TARGET_GLSL, "--version 120"});
    tool_assert_compiles("vert", (const char *)text.data);
    buffer_free(&module);
    buffer_free(&text);
}
END_TEST

START_TEST(a_buffer_that_is_loaded_whole_stays_a_block)
{
    struct buffer module = load_case("struct_beside_bindless.spvasm");
    struct buffer text = convert(&module, &(struct dialect){SHC_TARGET_GLSL, "--vulkan-semantics"});
    ck_assert_ptr_nonnull(strstr((const char *)text.data, "uniform Material"));
    buffer_free(&module);
    buffer_free(&text);
}
END_TEST

static bool changes(const struct buffer *module, shc_target target)
{
    uint32_t changed;
    struct buffer result =
        run_plan(&(struct pass_plan){.passes = SHC_PASS_INHERIT_QUALIFIERS, .target = target},
                 buffer_span(module), &changed);
    buffer_free(&result);
    return changed;
}

START_TEST(a_second_run_and_plain_varyings_change_nothing)
{
    struct buffer plain = tool_compile(
        "vert", VERTEX("layout(location = 0) out B { flat vec4 a; } b; invariant gl_Position;",
                       "b.a = p.colour;"));
    struct buffer module = load_case(cases[_i].file);
    for (shc_target target = SHC_TARGET_MSL; target <= SHC_TARGET_SPIRV; target++) {
        struct buffer once = convert(&module, &(struct dialect){target, nullptr});
        ck_assert(!changes(&once, target) && !changes(&plain, target));
        buffer_free(&once);
    }
    buffer_free(&plain);
    buffer_free(&module);
}
END_TEST

START_TEST(a_copy_too_large_to_rewrite_is_refused_in_words)
{
    struct buffer module =
        tool_compile("frag", FRAGMENT("layout(location = 0) flat in Pair a[2000]; Pair b[2000];",
                                      "(b = a)[i].colour"));
    struct pass_output output;
    struct error error;
    ck_assert(!passes_run(&(struct pass_plan){.passes = SHC_PASS_INHERIT_QUALIFIERS},
                          (const uint32_t *)module.data, module.size / 4, &output, &error));
    ck_assert_int_eq(error.status, SHC_ERROR_LIMIT);
    ck_assert_ptr_nonnull(strstr(
        error.message, "pass inherit-qualifiers: OpLoad copies a whole array of 2000 structs"));
    buffer_free(&module);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("inherit-qualifiers");
    TCase *group = suite_add_group(suite, "inherit");
    tcase_add_loop_test(group, every_field_has_its_qualifiers, 0, ARRAY_SIZE(cases));
    tcase_add_loop_test(group, stages_converted_apart_link_and_draw_the_same, 0,
                        ARRAY_SIZE(pipelines));
    tcase_add_loop_test(group, flattening_keeps_the_layout, 0, ARRAY_SIZE(details));
    tcase_add_test(group, a_flat_member_links_with_an_unqualified_output);
    tcase_add_test(group, stripped_stages_link_by_location);
    tcase_add_test(group, a_varying_that_the_caller_renames_is_named_by_location);
    tcase_add_test(group, a_run_time_index_compiles_in_old_glsl);
    tcase_add_test(group, a_buffer_that_is_loaded_whole_stays_a_block);
    tcase_add_loop_test(group, a_second_run_and_plain_varyings_change_nothing, 0,
                        ARRAY_SIZE(cases));
    tcase_add_test(group, a_copy_too_large_to_rewrite_is_refused_in_words);
    return suite;
}
