/* The evaluator: against lavapipe where there is a result, and against the specification where
 * there is none or the bits matter. */
#include "converters/spirv/evaluate.h"
#include "tests/driver/driver.h"
#include "tests/passes/support.h"
#include "tests/support/corpus.h"
#include "tests/support/tools.h"

#include <math.h>
#include <stdlib.h>

#define ONE 0x3f800000
#define TWO 0x40000000
#define HALF 0x3f000000
#define MINUS 0x80000000
#define INFINITE 0x7f800000
#define SIGNALLING 0x7fa12345
#define LARGEST 0x7f7fffff
#define SMALLEST 0x00800000
#define NONE UINT64_MAX
#define EXT(name) SpvOpExtInst, GLSLstd450##name
#define OP(name) SpvOp##name, GLSLstd450Bad

static const struct scalar_case {
    SpvOp op;
    enum GLSLstd450 extended;
    uint32_t width, result_width, count;
    uint64_t in[EVAL_MAX_OPERANDS], out;
} scalar_cases[] = {
    {OP(UDiv), 32, 32, 2, {1, 0}, NONE},
    {OP(UMod), 32, 32, 2, {1, 0}, NONE},
    {OP(SDiv), 32, 32, 2, {MINUS, 0xffffffff}, NONE},
    {OP(SDiv), 64, 64, 2, {UINT64_C(1) << 63, UINT64_MAX}, NONE},
    {OP(SDiv), 8, 8, 2, {0xf9, 2}, 0xfd},
    {OP(SMod), 32, 32, 2, {0xfffffff9, 3}, NONE},
    {OP(ShiftLeftLogical), 32, 32, 2, {1, 32}, NONE},
    {OP(ShiftRightArithmetic), 16, 16, 2, {0x8000, 15}, 0xffff},
    {OP(BitFieldUExtract), 32, 32, 3, {1, 30, 3}, NONE},
    {OP(BitFieldSExtract), 32, 32, 3, {1, 32, 0}, 0},
    {OP(SConvert), 8, 32, 1, {0x80}, 0xffffff80},
    {OP(ConvertFToU), 32, 32, 1, {MINUS | ONE}, NONE},
    {OP(ConvertFToS), 32, 32, 1, {0x4f000000}, NONE},
    {OP(ConvertFToS), 32, 32, 1, {0xcf000000}, MINUS},
    {OP(ConvertFToS), 32, 32, 1, {SIGNALLING}, NONE},
    {OP(ConvertUToF), 64, 32, 1, {0x8000008000000001}, 0x5f000001},
    {OP(FDiv), 32, 32, 2, {ONE, 0}, NONE},
    {OP(FAdd), 32, 32, 2, {SIGNALLING, ONE}, NONE},
    {OP(FAdd), 32, 32, 2, {1, ONE}, NONE},
    {OP(FAdd), 32, 32, 2, {MINUS, MINUS}, MINUS},
    {OP(FMul), 32, 32, 2, {LARGEST, TWO}, NONE},
    {OP(FMul), 32, 32, 2, {SMALLEST, HALF}, NONE},
    {OP(FAdd), 16, 16, 2, {0x3c01, 0x1000}, 0x3c02},
    {OP(FAdd), 16, 16, 2, {0x3fff, 0x1000}, 0x4000},
    {OP(FConvert), 32, 16, 1, {0x477ff000}, NONE},
    {OP(FConvert), 32, 16, 1, {0x477fefff}, 0x7bff},
    {OP(QuantizeToF16), 32, 32, 1, {ONE + 1}, ONE},
    {OP(FNegate), 32, 32, 1, {SIGNALLING}, MINUS | SIGNALLING},
    {OP(FNegate), 32, 32, 1, {}, MINUS},
    {OP(Bitcast), 32, 32, 1, {SIGNALLING}, SIGNALLING},
    {OP(Select), 32, 32, 3, {1, SIGNALLING, 0}, SIGNALLING},
    {OP(FOrdNotEqual), 32, 1, 2, {SIGNALLING, ONE}, 0},
    {OP(FUnordLessThan), 32, 1, 2, {SIGNALLING, ONE}, 1},
    {OP(FOrdEqual), 32, 1, 2, {MINUS, 0}, 1},
    {OP(FOrdEqual), 32, 1, 2, {1, 0}, NONE},
    {OP(IsInf), 32, 1, 1, {MINUS | INFINITE}, 1},
    {OP(DPdx), 32, 32, 1, {ONE}, NONE},
    {EXT(FAbs), 32, 32, 1, {MINUS | SIGNALLING}, SIGNALLING},
    {EXT(Round), 32, 32, 1, {HALF}, NONE},
    {EXT(Sqrt), 32, 32, 1, {MINUS | ONE}, NONE},
    {EXT(Log), 32, 32, 1, {}, NONE},
    {EXT(Asin), 32, 32, 1, {TWO}, NONE},
    {EXT(Atan2), 32, 32, 2, {0, 0}, NONE},
    {EXT(Pow), 32, 32, 2, {MINUS | TWO, TWO}, NONE},
    {EXT(Pow), 32, 32, 2, {0, 0}, NONE},
    {EXT(FMin), 32, 32, 2, {MINUS, 0}, NONE},
    {EXT(FClamp), 32, 32, 3, {ONE, TWO, ONE}, NONE},
    {EXT(SClamp), 32, 32, 3, {0, 1, 0xffffffff}, NONE},
    {EXT(SmoothStep), 32, 32, 3, {ONE, ONE, TWO}, NONE},
    {EXT(Normalize), 32, 32, 1, {}, NONE},
    {EXT(Ldexp), 32, 32, 2, {SMALLEST, 129}, NONE},
};

START_TEST(edge_cases_keep_their_bits_or_have_no_result)
{
    const struct scalar_case *c = &scalar_cases[_i];
    const struct eval_operation operation = {.op = c->op,
                                             .extended = c->extended,
                                             .operand_count = c->count,
                                             .widths = {c->width, c->width, c->width},
                                             .result_width = c->result_width,
                                             .result_count = 1,
                                             .rows = 1};
    struct eval_operand operands[EVAL_MAX_OPERANDS], results[2];
    for (uint32_t i = 0; i < c->count; i++)
        operands[i] = (struct eval_operand){.count = 1, .words = {c->in[i]}};
    ck_assert_uint_eq(evaluate(&operation, operands, results) ? results[0].words[0] : NONE, c->out);
}
END_TEST

START_TEST(only_integer_laws_see_through_a_run_time_value)
{
    struct eval_operation operation = {.op = SpvOpIMul,
                                       .operand_count = 2,
                                       .widths = {32, 32},
                                       .result_width = 32,
                                       .result_count = 2,
                                       .rows = 1};
    struct eval_operand operands[] = {{.count = 2, .value = 9}, {.count = 2, .words = {1, 1}}},
                        results[2];
    ck_assert(evaluate(&operation, operands, results) && results[0].value == 9);
    operands[1].words[0] = 0;
    ck_assert(!evaluate(&operation, operands, results));
    operands[1].words[1] = 0;
    ck_assert(evaluate(&operation, operands, results) && !results[0].value && !results[0].words[1]);
    operation.op = SpvOpFMul;
    ck_assert(!evaluate(&operation, operands, results));
}
END_TEST

/* a, b and c are vectors of floats between 1/8 and 4, i and j of any integers; u and v are those
 * unsigned. */
static const char *const float_expressions[] = {
    "a + b",
    "a - b",
    "a * b",
    "a / b",
    "-a",
    "a * b.x",
    "mod(a - 2, b)",
    "abs(a - b)",
    "sign(a - b)",
    "floor(a - b)",
    "ceil(a - b)",
    "trunc(a - b)",
    "round(a - b)",
    "roundEven(a)",
    "fract(a - b)",
    "radians(a)",
    "degrees(a)",
    "sin(a)",
    "cos(a)",
    "tan(a / 4)",
    "asin(a / 5)",
    "acos(a / 5)",
    "atan(a)",
    "atan(a - 2, b - 2)",
    "sinh(a)",
    "cosh(a)",
    "tanh(a)",
    "asinh(a)",
    "acosh(a + 1)",
    "atanh(a / 5)",
    "pow(a, b)",
    "exp(a)",
    "log(a)",
    "exp2(a)",
    "log2(a)",
    "sqrt(a)",
    "inversesqrt(a)",
    "min(a, b)",
    "max(a, b)",
    "clamp(a, b, b + c)",
    "mix(a, b, c)",
    "mix(a, b, lessThan(a, c))",
    "step(a, b)",
    "smoothstep(a, a + b, c)",
    "fma(a, b, c)",
    "ldexp(a, i & 7)",
    "modf(a - b, whole)",
    "whole",
    "frexp(a / 7, exponent)",
    "exponent",
    "length(a)",
    "distance(a, b)",
    "dot(a, b)",
    "normalize(a)",
    "cross(a.xyz, b.xyz), 0",
    "faceforward(a, b - 2, c - 2)",
    "reflect(a, b)",
    "refract(normalize(a), normalize(b - 2), c.x / 2)",
    "m * c",
    "c * m",
    "(m * transpose(m))[1]",
    "(m * a.x)[2]",
    "mat2x4(a, b) * c.xy",
    "c * mat2x4(a, b), 0, 0",
    "(mat2x4(a, b) * mat4x2(b, c))[3]",
    "(mat4x2(a, b) * mat3x4(a, b, c))[2], 0, 0",
    "transpose(mat4x2(a, b))[1]",
    "outerProduct(a, b.xyz)[2]",
    "determinant(m), determinant(mat3(m)), determinant(mat2(m)), 0",
    "inverse(m)[1]",
    "inverse(mat3(m))[2], 0",
    "inverse(mat2(m))",
    "a[i.x & 3]",
    "i",
    "u",
    "dvec4(a) / dvec4(b)",

    "unpackUnorm4x8(u.x)",
    "unpackSnorm4x8(u.x)",
    "unpackUnorm2x16(u.x), unpackSnorm2x16(u.y)",
    "unpackHalf2x16(u.x & 0xbbffbbffu | 0x4000400u), 0, 0"};

static const char *const integer_expressions[] = {
    "i + j",
    "i - j",
    "i * j",
    "-i",
    "~i",
    "i / (j >> 20 | 1)",
    "u / (v >> 20 | 1)",
    "u % (v >> 20 | 1)",
    "(i & 0xffff) % (j & 255 | 1)",
    "i << (j & 31)",
    "i >> (j & 31)",
    "u >> (v & 31)",
    "i & j",
    "i | j",
    "i ^ j",
    "abs(i)",
    "sign(i)",
    "min(i, j)",
    "max(i, j)",
    "min(u, v)",
    "max(u, v)",
    "clamp(i, -9, 1 << 29)",
    "clamp(u, v / 2, v)",
    "findLSB(i)",
    "findMSB(i >> 9)",
    "findMSB(u >> 9)",
    "bitCount(i)",
    "bitfieldReverse(u)",
    "bitfieldExtract(i, 3, 9)",
    "bitfieldExtract(u, 3, 9)",
    "bitfieldInsert(i, j, 5, 11)",
    "uaddCarry(u, v, high)",
    "high",
    "usubBorrow(u, v, high)",
    "high",
    "(umulExtended(u, v, high, low), high)",
    "low",
    "(imulExtended(i, j, exponent, j2), exponent)",
    "j2",
    "lessThan(i, j)",
    "lessThan(u, v)",
    "lessThanEqual(i, j)",
    "lessThanEqual(u, v)",
    "greaterThan(i, j)",
    "greaterThan(u, v)",
    "greaterThanEqual(i, j)",
    "greaterThanEqual(u, v)",
    "equal(i & 1, j & 1)",
    "notEqual(i & 1, j & 1)",
    "lessThan(a, b)",
    "lessThanEqual(a, b)",
    "greaterThan(a, b)",
    "greaterThanEqual(a, b)",
    "equal(floor(a), floor(b))",
    "notEqual(floor(a), floor(b))",
    "isnan(a)",
    "any(lessThan(a, b)), all(lessThan(a, b + 2)), a.x < b.x != a.y < b.y, !(a.x < b.x)",
    "ivec4((a - b) * 99)",
    "a * 99",
    "floatBitsToUint(a * b + c.wzyx)",
    "packUnorm4x8(a / 3), packUnorm2x16(a.xy / 3), 0, 0",
    "packSnorm4x8(a - 2), packSnorm2x16(a.xy - 2), 0, 0",
    "packHalf2x16(floor(a.xy * 64) / 64)",
    "unpackDouble2x32(double(a.x) * b.x), 0, 0",
    "i64vec4(i) * i64vec4(j) >> 29",
    "unpackUint2x32(packUint2x32(u.xy) / v.x), 0, 0",
    "i16vec4(i) / int16_t(7)"};

enum {
    FLOAT_VALUES = 12,
    VALUES = 20
};

static struct buffer compile_expressions(const char *type, const char *const *expressions,
                                         size_t count, bool at_run_time)
{
    struct buffer text = {};
    buffer_printf(&text,
                  "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                  "layout(binding = 0) buffer Results { %s results[]; };\n",
                  type);
    buffer_printf(&text, "%s", at_run_time ? "layout(binding = 1) buffer Inputs {\n" : "");
    for (int id = 0; id < VALUES; id++) {
        if (!at_run_time)
            buffer_printf(&text, "layout(constant_id = %d) const ", id);
        buffer_printf(&text, "%s s%d%s;\n", id < FLOAT_VALUES ? "float" : "int", id,
                      at_run_time ? "" : " = 1");
    }
    buffer_printf(&text, "%s", at_run_time ? "};\n" : "");
    buffer_printf(
        &text, "void main() {\n"
               "vec4 a = vec4(s0, s1, s2, s3), b = vec4(s4, s5, s6, s7), c = vec4(s8, s9, s10, "
               "s11), whole;\n"
               "ivec4 i = ivec4(s12, s13, s14, s15), j = ivec4(s16, s17, s18, s19), exponent, j2;\n"
               "uvec4 u = i, v = j, high, low;\n"
               "mat4 m = mat4(a, b, c, a.wzyx) + mat4(9);\n");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "results[%zu] = %s(%s);\n", i, type, expressions[i]);
    buffer_printf(&text, "}\n");
    const struct buffer module = tool_compile("comp", (const char *)text.data);
    buffer_free(&text);
    return module;
}

static float as_float(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static void assert_only_stores(struct span module, size_t count)
{
    struct buffer text = tool_disassemble(module);
    const char *line = strstr((const char *)text.data, "OpLabel");
    for (size_t i = 0; i < 2 * count; i++) {
        line = strstr(line + 1, "Op");
        ck_assert_msg(strncmp(line, i % 2 ? "OpStore" : "OpAccessChain", 7) == 0,
                      "not folded: %.80s", line);
    }
    buffer_free(&text);
}

START_TEST(folding_agrees_with_lavapipe)
{
    const bool floats = _i % 2;
    const char *const *expressions = floats ? float_expressions : integer_expressions;
    const size_t count = floats ? ARRAY_SIZE(float_expressions) : ARRAY_SIZE(integer_expressions);
    const char *type = floats ? "vec4" : "uvec4";
    struct buffer before = compile_expressions(type, expressions, count, false);
    /* Given constants, Mesa would only show its own folding, which has faults in the packing
     * functions. */
    struct buffer reference = compile_expressions(type, expressions, count, true);
    uint64_t seed = (uint64_t)_i;
    shc_spec_value values[VALUES];
    for (uint32_t id = 0; id < VALUES; id++)
        values[id] = (shc_spec_value){id, SHC_SPEC_BITS,
                                      id < FLOAT_VALUES ? 0x3e000000 + random_below(&seed, 5U << 23)
                                                        : random_below(&seed, UINT32_MAX)};
    struct buffer after = run_plan(&(struct pass_plan){.passes = SHC_PASS_SPECIALIZE,
                                                       .spec_values = values,
                                                       .spec_value_count = VALUES},
                                   buffer_span(&before), nullptr);
    assert_only_stores(buffer_span(&after), count);

    static struct driver_memory expected, actual;
    for (size_t id = 0; id < VALUES; id++)
        expected.words[0][1][id] = (uint32_t)values[id].bits;
    vulkan_dispatch(&(struct driver_job){.compute = buffer_span(&reference), .memory = &expected});
    vulkan_dispatch(&(struct driver_job){.compute = buffer_span(&after), .memory = &actual});
    for (size_t i = 0; i < 4 * count; i++) {
        const uint32_t want = expected.words[0][0][i], got = actual.words[0][0][i];
        /* Mesa approximates the inverse trigonometric functions to about this. */
        const bool close = floats && fabsf(as_float(got) - as_float(want)) <=
                                         5e-4F * fmaxf(fabsf(as_float(want)), 1);
        ck_assert_msg(got == want || close, "%s gives %#x, not %#x", expressions[i / 4], got, want);
    }
    buffer_free(&before);
    buffer_free(&reference);
    buffer_free(&after);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("evaluator");
    TCase *group = suite_add_group(suite, "evaluate");
    tcase_add_loop_test(group, edge_cases_keep_their_bits_or_have_no_result, 0,
                        ARRAY_SIZE(scalar_cases));
    tcase_add_test(group, only_integer_laws_see_through_a_run_time_value);
    tcase_add_loop_test(group, folding_agrees_with_lavapipe, 0, tests_are_long() ? 40 : 6);
    return suite;
}
