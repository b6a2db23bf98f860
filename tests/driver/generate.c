#include "tests/driver/generate.h"

#include "tests/support/suite.h"

#include <stdlib.h>

/* Floats stay exact because variables hold whole numbers up to 8 and expressions are shallow. */
enum {
    MAX_DEPTH = 3,
    MAX_NESTING = 3,
    MAX_VARIABLES = 64,
    ARRAY_LENGTH = 4,
    FUNCTIONS = 3,
};

enum kind {
    UINT,
    INT,
    FLOAT,
    KINDS,
};

struct variable {
    unsigned name, width;
    enum kind kind;
    bool array;
};

struct generator {
    uint64_t seed;
    struct buffer text;
    struct variable scope[MAX_VARIABLES];
    unsigned in_scope, names, functions, loops, budget;
    bool constant; /* use no variable and no input */
};

#define PRINT(...) buffer_printf(&g->text, __VA_ARGS__)
#define PICK(list) ((list)[roll(g, ARRAY_SIZE(list))])

static const char *const type_names[KINDS][4] = {{"uint", "uvec2", "uvec3", "uvec4"},
                                                 {"int", "ivec2", "ivec3", "ivec4"},
                                                 {"float", "vec2", "vec3", "vec4"}};

/* In a pattern, $T is the expression's type and $B the Boolean type as wide. Operands: $e has the
 * same type, $l too but is a leaf, $s is its scalar, $v its four-vector, $u, $i and $f are as wide
 * but of another kind, and $c is a condition. */
static const char *const any_patterns[] = {"($e + $e)",
                                           "($e - $e)",
                                           "($e * $l)",
                                           "(-($e))",
                                           "min($e, $e)",
                                           "max($e, $e)",
                                           "($c ? $e : $e)",
                                           "$T($s)",
                                           "$T(($v).wzyx)",
                                           "$T(($v).yyxw)",
                                           "$T(vec4(ivec4($v) & 7)[uint($s > 1) + 1u])"};
static const char *const integer_patterns[] = {"($e ^ $e)",
                                               "($e & $e)",
                                               "($e | $e)",
                                               "(~$e)",
                                               "($e << ($u & 15u))",
                                               "($e >> ($u & 31u))",
                                               "($e / (($e & $T(7)) + $T(1)))",
                                               "(($e & $T(1023)) % (($e & $T(7)) + $T(1)))",
                                               "$T($u)",
                                               "$T($i)",
                                               "$T(abs($f))",
                                               "$T(bitCount($e))",
                                               "$T(findMSB($e))",
                                               "$T($B($e))",
                                               "bitfieldExtract($e, 2, 5)",
                                               "clamp($e, $T(1), $T(90))"};
static const char *const float_patterns[] = {"$T($u & 7u)",
                                             "$T(sign($i))",
                                             "abs($e)",
                                             "floor($e * 0.5)",
                                             "step($e, $e)",
                                             "fma($l, $e, $l)",
                                             "mix($e, $e, $B($u & 1u))",
                                             "$T(dot($e, $l))",
                                             "$T((mat2($v) * vec2(P, 1)).xyyx)",
                                             "$T(determinant(mat2(P, $s, Q, 2)))"};
/* Vectors are compared as floats: for integer constants glslang writes an invalid OpSpecConstantOp.
 */
static const char *const condition_patterns[] = {"($s < $s)",
                                                 "($s >= $s)",
                                                 "($s == $s)",
                                                 "($f != $f)",
                                                 "($c && $c)",
                                                 "($c || $c)",
                                                 "any(lessThan(($f).xx, ($f).xx))",
                                                 "(!$c)"};

static unsigned roll(struct generator *g, size_t bound)
{
    return random_below(&g->seed, (uint32_t)bound);
}

static void expression(struct generator *g, enum kind kind, unsigned width, unsigned depth);
static void condition(struct generator *g, unsigned depth);

static void expand(struct generator *g, const char *pattern, enum kind kind, unsigned width,
                   unsigned depth)
{
    static const char *const booleans[] = {"bool", "bvec2", "bvec3", "bvec4"};
    static const char kind_letters[] = "uif";
    for (const char *p = pattern; *p; p++) {
        const bool is_code = *p == '$';
        p += is_code;
        if (!is_code)
            PRINT("%c", *p);
        else if (*p == 'T' || *p == 'B')
            PRINT("%s", (*p == 'T' ? type_names[kind] : booleans)[width - 1]);
        else if (*p == 'c')
            condition(g, depth);
        else if (strchr(kind_letters, *p))
            expression(g, (enum kind)(strchr(kind_letters, *p) - kind_letters), width, depth);
        else
            expression(g, kind, *p == 's' ? 1 : *p == 'v' ? 4 : width, *p == 'l' ? 0 : depth);
    }
}

static void condition(struct generator *g, unsigned depth)
{
    static const char *const leaves[] = {"E", "(A > 3u)", "(C == 1)", "((inputs[2] & 1u) == 0u)"};
    if (!depth) {
        PRINT("%s", leaves[roll(g, g->constant ? 3 : 4)]);
        return;
    }
    const enum kind kind = (enum kind)roll(g, KINDS);
    const unsigned width = 1 + roll(g, 4);
    expand(g, PICK(condition_patterns), kind, width, depth - 1);
}

static void place(struct generator *g, const struct variable *variable)
{
    PRINT("v%u", variable->name);
    if (variable->array)
        PRINT(roll(g, 2) ? "[%u]" : "[inputs[%u] & 3u]", roll(g, ARRAY_LENGTH));
}

static const struct variable *pick_variable(struct generator *g)
{
    /* Mostly a recent one, so that lives are short and can end. */
    return &g->scope[g->in_scope - 1 - roll(g, roll(g, 4) ? MIN(g->in_scope, 4) : g->in_scope)];
}

static void leaf(struct generator *g, enum kind kind, unsigned width)
{
    static const char *const constants[KINDS][3] = {
        {"A", "B", "(A * 3u + B)"}, {"C", "(C - 4)", "int(B)"}, {"P", "Q", "float(C)"}};
    PRINT("%s(", type_names[kind][width - 1]);
    const struct variable *variable = pick_variable(g);
    for (int tries = 0; tries < 3 && variable->kind != kind; tries++)
        variable = pick_variable(g);
    if (!g->constant && variable->kind == kind && roll(g, 4)) {
        place(g, variable);
        for (unsigned i = 0; variable->width > 1 && i < width; i++)
            PRINT("%s%c", i ? "" : ".", "xyzw"[roll(g, variable->width)]);
    } else {
        for (unsigned i = 0; i < width; i++) {
            PRINT("%s", i ? ", " : "");
            const unsigned source = roll(g, g->constant ? 2 : 3);
            if (source == 0)
                PRINT("%s", PICK(constants[kind]));
            else
                PRINT(source == 1 ? "%u" : "inputs[%u] & 7u", roll(g, 8));
        }
    }
    PRINT(")");
}

static void expression(struct generator *g, enum kind kind, unsigned width, unsigned depth)
{
    const bool was_constant = g->constant;
    g->constant |= roll(g, 8) == 0;
    if (!depth || roll(g, 4) == 0)
        leaf(g, kind, width);
    else if (roll(g, 2))
        expand(g, PICK(any_patterns), kind, width, depth - 1);
    else if (kind == FLOAT)
        expand(g, PICK(float_patterns), kind, width, depth - 1);
    else
        expand(g, PICK(integer_patterns), kind, width, depth - 1);
    g->constant = was_constant;
}

static void stored_value(struct generator *g, enum kind kind, unsigned width)
{
    expand(g, kind == FLOAT ? "clamp($e, -8.0, 8.0);\n" : "$e;\n", kind, width,
           1 + roll(g, MAX_DEPTH));
}

/* Writes the components from `first` on, in a rotated order. */
static void assign_lanes(struct generator *g, const struct variable *variable, unsigned first,
                         unsigned count)
{
    const unsigned turn = roll(g, count);
    for (unsigned i = 0; variable->width > 1 && i < count; i++)
        PRINT("%s%c", i ? "" : ".", "xyzw"[first + (i + turn) % count]);
    PRINT(" = ");
    stored_value(g, variable->kind, count);
}

static void declare(struct generator *g)
{
    struct variable v = {.name = g->names++};
    v.width = 1 + roll(g, 4);
    v.kind = (enum kind)roll(g, KINDS);
    v.array = roll(g, 6) == 0;
    PRINT("%s v%u%s;\n", type_names[v.kind][v.width - 1], v.name, v.array ? "[4]" : "");
    for (unsigned done = 0, count; done < v.width; done += count) {
        count = v.array || roll(g, 2) ? v.width - done : 1 + roll(g, v.width - done);
        PRINT(v.array ? "for (int n = 0; n < 4; n++) v%u[n]" : "v%u", v.name);
        assign_lanes(g, &v, done, count);
    }
    g->scope[g->in_scope < MAX_VARIABLES ? g->in_scope++ : MAX_VARIABLES - 1] = v;
}

static void assign(struct generator *g)
{
    const struct variable *variable = pick_variable(g);
    const unsigned first = roll(g, variable->width);
    place(g, variable);
    assign_lanes(g, variable, first, 1 + roll(g, variable->width - first));
}

static void observe(struct generator *g, const struct variable *variable)
{
    PRINT("note(uvec4(ivec4(");
    place(g, variable);
    PRINT("%s)));\n", (const char *[]){"", ", 0, 0", ", 0", ""}[variable->width - 1]);
}

static void statement(struct generator *g, unsigned nesting);

static void block(struct generator *g, unsigned nesting, unsigned count)
{
    const unsigned outer = g->in_scope;
    const struct variable last = g->scope[MAX_VARIABLES - 1];
    PRINT("{\n");
    for (unsigned i = 0; i < count && g->budget; i++)
        statement(g, nesting);
    observe(g, pick_variable(g));
    PRINT("}\n");
    g->in_scope = outer;
    g->scope[MAX_VARIABLES - 1] = last;
}

static void test(struct generator *g, const char *before, const char *after)
{
    g->constant = roll(g, 2);
    PRINT("%s", before);
    condition(g, roll(g, MAX_DEPTH));
    PRINT("%s", after);
    g->constant = false;
}

static void loop(struct generator *g, unsigned nesting)
{
    static const char *const bounds[] = {"3u", "(A & 3u)", "(inputs[1] & 3u)"};
    const unsigned name = g->names++, form = roll(g, 3);
    if (form == 0)
        PRINT("for (uint i%u = 0u; i%u < %s; i%u++) ", name, name, PICK(bounds), name);
    else if (form == 1)
        PRINT("uint i%u = 0u; do ", name);
    else
        PRINT("uint i%u = 0u; while (E) if (++i%u > 2u) break; else ", name, name);
    g->loops++;
    block(g, nesting, 1 + roll(g, 4));
    g->loops--;
    if (form == 1) {
        PRINT("while (++i%u < 3u", name);
        test(g, " && ", ");\n");
    }
}

static void choice(struct generator *g, unsigned nesting)
{
    g->constant = roll(g, 2);
    expand(g, "switch ($e & 3) {\n", INT, 1, 1);
    g->constant = false;
    for (int i = 0; i < 3; i++) {
        PRINT(i < 2 ? "case %d: " : "default: ", i);
        block(g, nesting, 1 + roll(g, 2));
        PRINT("%s", roll(g, 4) ? "break;\n" : "");
    }
    PRINT("}\n");
}

static void call(struct generator *g)
{
    const unsigned name = g->names++;
    PRINT("uvec2 v%u = ", name);
    stored_value(g, UINT, 2);
    PRINT("f%u(v%u, ", roll(g, g->functions), name);
    expand(g, "$e);\n", INT, 1, 1);
    observe(g, &(struct variable){name, 2, UINT, false});
}

static void statement(struct generator *g, unsigned nesting)
{
    static const char *const exits[] = {") return;\n", ") break;\n", ") continue;\n"};
    g->budget--;
    const unsigned form = roll(g, nesting < MAX_NESTING ? 16 : 11);
    if (form < 4) {
        declare(g);
    } else if (form < 7) {
        assign(g);
    } else if (form == 7 && g->functions) {
        call(g);
    } else if (form == 8 && nesting) {
        test(g, "if (", exits[g->loops ? roll(g, 3) : 0]);
    } else if (form < 11) {
        observe(g, pick_variable(g));
    } else if (form < 14) {
        test(g, "if (", ") ");
        block(g, nesting + 1, 1 + roll(g, 3));
        if (roll(g, 2)) {
            PRINT("else ");
            block(g, nesting + 1, 1 + roll(g, 3));
        }
    } else {
        (form == 14 ? loop : choice)(g, nesting + 1);
    }
}

static const char preamble[] = "#version 450\n"
                               "layout(local_size_x = 1) in;\n"
                               "layout(constant_id = 0) const uint A = 2u;\n"
                               "layout(constant_id = 1) const uint B = 77u;\n"
                               "layout(constant_id = 2) const int C = -3;\n"
                               "layout(constant_id = 3) const bool E = true;\n"
                               "layout(constant_id = 4) const float P = 2.0;\n"
                               "layout(constant_id = 5) const float Q = -1.0;\n"
                               "layout(binding = 0, std430) buffer Inputs { uint inputs[]; };\n"
                               "layout(binding = 1, std430) buffer Outputs { uvec4 digest; };\n"
                               "uvec3 v0; int v1; vec2 v2;\n"
                               "void note(uvec4 value) { digest = digest.yzwx * 31u + value; }\n";

struct buffer generate_program(uint64_t seed, unsigned statements)
{
    struct generator *g = &(struct generator){
        .seed = seed, .scope = {{0, 3, UINT, false}, {1, 1, INT, false}, {2, 2, FLOAT, false}}};
    PRINT("%s", preamble);
    for (g->names = 5; g->functions < FUNCTIONS; g->functions++) {
        const bool is_main = g->functions == FUNCTIONS - 1;
        g->scope[3] = (struct variable){3, 2, UINT, false};
        g->scope[4] = (struct variable){4, 1, INT, false};
        g->in_scope = is_main ? 3 : 5;
        g->budget = statements;
        if (is_main)
            PRINT("void main() {\nv0 = uvec3(inputs[0], A, 5); v1 = C; v2 = vec2(P, 3);\n");
        else
            PRINT("void f%u(inout uvec2 v3, int v4) {\n", g->functions);
        PRINT("note(uvec4(v0, v1));\n");
        block(g, 0, statements);
        PRINT("}\n");
    }
    ck_assert(!g->text.failed);
    return g->text;
}

static uint32_t small_float(uint64_t *seed)
{
    const float value = (float)random_below(seed, 9) - 4;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

void generate_values(uint64_t seed, shc_spec_value values[GENERATED_VALUES])
{
    for (uint32_t id = 0; id < GENERATED_VALUES; id++)
        values[id] = (shc_spec_value){.id = id, .bits = small_float(&seed)};
    values[0].bits = random_below(&seed, 8);
    values[1].bits = random_below(&seed, UINT32_MAX);
    values[2].bits = random_below(&seed, 9) - 4;
    values[3].bits = random_below(&seed, 2);
}

bool assert_same_buffers(struct span before, struct span after, const shc_spec_value *values,
                         size_t value_count, uint64_t seed)
{
    struct driver_memory *memory = malloc(3 * sizeof *memory);
    ck_assert_ptr_nonnull(memory);
    uint32_t *words = (uint32_t *)memory;
    const size_t count = sizeof *memory / sizeof *words;
    uint64_t state = seed;
    /* Small numbers, since shaders take loop counts and indices from their buffers. */
    for (size_t i = 0; i < count; i++)
        words[i] = seed == SEED_OF_FLOATS ? 0x3e800000 + random_below(&state, 2U << 23)
                                          : random_below(&state, 16);
    memory[1] = memory[2] = memory[0];
    vulkan_dispatch(&(struct driver_job){
        .compute = before, .values = values, .value_count = value_count, .memory = &memory[1]});
    vulkan_dispatch(&(struct driver_job){.compute = after, .memory = &memory[2]});
    for (size_t i = 0; i < count; i++) {
        if (words[count + i] != words[2 * count + i])
            ck_abort_msg("seed %llu: word %zu of binding %zu was %#x and is now %#x",
                         (unsigned long long)seed, i % DRIVER_WORDS, i / DRIVER_WORDS,
                         words[count + i], words[2 * count + i]);
    }
    const bool wrote = memcmp(&memory[0], &memory[1], sizeof *memory) != 0;
    free(memory);
    return wrote;
}
