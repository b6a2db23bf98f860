/* The field table against the public headers, the encoding, JSON and the manual. */
#include "common/json/values.h"
#include "tests/support/suite.h"

#include <regex.h>
#include <stdlib.h>

static const char *const entry_types[TAG_COUNT] = {"shc_request",
#define LIST(tag, member, count, entry, ...) #entry,
                                                   REQUEST_LISTS(LIST)
#undef LIST
};

/* Members that are no column, between spaces: the input, outputs and second halves of a column. */
static const char *const other_members[TAG_COUNT] = {
    [TAG_REQUEST] = " module code size binding_uses input_uses output_uses remap_uses reserved "
#define LIST(tag, member, count, ...) #member " " #count " "
    REQUEST_LISTS(LIST),
#undef LIST
    [TAG_SPEC_VALUES] = " kind bits ",
    [TAG_INCLUDES] = " size ",
};

static char *public_headers(void)
{
    FILE *pipe = popen("cat '" SOURCE_DIR "'/common/shadercache-*.h", "r");
    ck_assert_ptr_nonnull(pipe);
    const struct buffer text = read_stream(pipe);
    ck_assert_int_eq(pclose(pipe), 0);
    for (char *comment = (char *)text.data; (comment = strstr(comment, "/*"));)
        memset(comment, ' ', (size_t)(strstr(comment, "*/") - comment) + 2);
    return (char *)text.data;
}

/* Gives the first name in the declaration that `ending` follows and `is_known` rejects, or "". */
static const char *first_unknown(const char *headers, const char *heading, const char *ending,
                                 bool (*is_known)(enum tag tag, const char *name), enum tag tag)
{
    static char name[128];
    snprintf(name, sizeof name, "([A-Za-z0-9_]+)%s", ending);
    regex_t pattern;
    ck_assert_int_eq(regcomp(&pattern, name, REG_EXTENDED), 0);
    const char *at = strstr(headers, heading);
    ck_assert_msg(at, "no header has %s", heading);
    const char *end = strchr(at, '}');
    regmatch_t found[2];
    bool known = true;
    for (; known && !regexec(&pattern, at, 2, found, 0) && at + found[0].rm_so < end;
         at += found[0].rm_eo) {
        snprintf(name, sizeof name, "%.*s", (int)(found[1].rm_eo - found[1].rm_so),
                 at + found[1].rm_so);
        known = is_known(tag, name);
    }
    regfree(&pattern);
    return known ? "" : name;
}

static bool is_member(enum tag tag, const char *name)
{
    for (size_t i = 0; i < lists[tag].column_count; i++)
        if (strcmp(lists[tag].columns[i].name, name) == 0)
            return true;
    char word[160];
    snprintf(word, sizeof word, " %s ", name);
    return other_members[tag] && strstr(other_members[tag], word);
}

static const char *missing_member(const char *headers, enum tag tag)
{
    char heading[64];
    snprintf(heading, sizeof heading, "struct %s {", entry_types[tag]);
    return first_unknown(headers, heading, "(\\[[0-9]+\\])?[;,]", is_member, tag);
}

START_TEST(every_public_member_is_in_the_table)
{
    char *headers = public_headers();
    for (enum tag tag = 0; tag < TAG_COUNT; tag++)
        if (strcmp(entry_types[tag], "uint32_t") != 0)
            ck_assert_str_eq(missing_member(headers, tag), "");
    ck_assert_str_eq(missing_member("struct shc_remap { int set; int added; }", TAG_REMAPS),
                     "added");
    free(headers);
}
END_TEST

static bool is_option(enum tag tag, const char *name)
{
    uint32_t id;
    struct error error;
    return tag == TAG_OPTIONS &&
           (strcmp(name, "SHC_OPTION_NONE") == 0 ||
            name_find(name + strlen("SHC_OPTION_"), option_names, "option", &id, &error));
}

START_TEST(every_public_option_is_in_the_table)
{
    char *headers = public_headers();
    const char *heading = "enum shc_option_id {";
    ck_assert_str_eq(first_unknown(headers, heading, " =", is_option, TAG_OPTIONS), "");
    ck_assert_str_eq(first_unknown("enum shc_option_id { SHC_OPTION_ES = 2, SHC_OPTION_ADDED = 3 }",
                                   heading, " =", is_option, TAG_OPTIONS),
                     "SHC_OPTION_ADDED");
    free(headers);
    for (uint32_t id = 1; id < OPTION_LIMIT; id++) {
        uint32_t found;
        struct error error;
        ck_assert(name_find(option_names[id], option_names, "option", &found, &error) &&
                  found == id);
    }
}
END_TEST

static struct buffer encode(const shc_request *request)
{
    struct buffer encoded = {};
    struct error error;
    ck_assert_msg(request_encode(request, &encoded, &error), "%s", error.message);
    return encoded;
}

/* The request must come back from its encoding, and from the text of its JSON, as it was. */
static void assert_survives(const shc_request *request, enum tag tag)
{
    struct buffer encoded = encode(request);
    struct error error;
    struct parsed_request copies[2] = {};
    ck_assert(request_decode(buffer_span(&encoded), &copies[0].decoded, &error));
    json_t *written = request_to_json(request);
    char *text = json_dumps(written, 0);
    json_t *config = config_parse(span_of(text, strlen(text)), &error);
    ck_assert_msg(config && request_from_json(config, &copies[1], &error), "%s", error.message);
    for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
        const struct entries copy = request_list(&copies[i].decoded.request, tag);
        ck_assert_uint_eq(copy.count, 1);
        for (size_t c = 0; c < lists[tag].column_count; c++)
            ck_assert_msg(
                columns_equal(&lists[tag].columns[c], request_list(request, tag).data, copy.data),
                "%s of %s is lost in %s", lists[tag].columns[c].name, lists[tag].name, text);
        parsed_request_free(&copies[i]);
    }
    json_decref(config);
    json_decref(written);
    free(text);
    buffer_free(&encoded);
}

static uint32_t draw_value(enum field_type_id type, uint64_t *seed)
{
    const struct field_type *range = &field_types[type];
    if (range->kind == FIELD_REAL)
        return random_below(seed, 0x7f000000);
    const uint32_t near = random_below(seed, MIN(range->max - range->min, 200) + 1);
    return random_below(seed, 2) ? range->min + near : range->max - near;
}

START_TEST(every_field_survives_the_encoding_and_json)
{
    static const char text[] = "a \"quoted\" \\ caf\xc3\xa9\n";
    uint64_t seed = (uint64_t)_i;
    for (enum tag tag = 0; tag < TAG_COUNT * 50; tag++) {
        const struct list *list = &lists[tag % TAG_COUNT];
        shc_request request = {};
        shc_request room = {};
        uint8_t *entry = (uint8_t *)(list == lists ? &request : &room);
        for (const struct column *column = list->columns;
             column < list->columns + list->column_count; column++) {
            const struct span bytes = span_of(text, sizeof text - 1);
            const uint32_t words[] = {draw_value(column->type, &seed),
                                      random_below(&seed, UINT32_MAX),
                                      random_below(&seed, 0x7f000000)};
            if (column_kind(column) >= FIELD_TEXT)
                memcpy(entry + column->offset, &bytes,
                       column_kind(column) == FIELD_TEXT ? sizeof bytes.data : sizeof bytes);
            else
                memcpy(entry + column->offset, words, column_bytes(column, entry).size);
        }
        if (list != lists) {
            memcpy((uint8_t *)&request + list->entries_at, &entry, sizeof entry);
            memcpy((uint8_t *)&request + list->count_at, &(size_t){1}, sizeof(size_t));
        }
        if (list != &lists[TAG_OPTIONS])
            assert_survives(&request, tag % TAG_COUNT);
    }
    for (uint32_t id = 1; id < OPTION_LIMIT; id++) {
        const shc_option option = {id, draw_value(option_rules[id].type, &seed)};
        assert_survives(&(shc_request){.options = &option, .option_count = 1}, TAG_OPTIONS);
    }
}
END_TEST

/* ---- The manual ---- */

static const char *const option_help[OPTION_LIMIT] = {
#define OPTION(id, name, type, fallback, scope, stages, needs, home, help) \
    [SHC_OPTION_##id] = (help),
#include "common/request/options.def"
#undef OPTION
};

static const char *const option_homes[OPTION_LIMIT] = {
#define OPTION(id, name, type, fallback, scope, stages, needs, home, help) \
    [SHC_OPTION_##id] = #home,
#include "common/request/options.def"
#undef OPTION
};

static const char *const conditions[] = {
#define CONDITION(name, meaning) meaning,
    OPTION_CONDITIONS(CONDITION)
#undef CONDITION
};

/* The names of the set bits of `bits`, where bit i stands for names[i]. */
static void print_names(struct buffer *page, const char *const *names, uint32_t bits,
                        const char *mark)
{
    const char *separator = "";
    for (uint32_t i = 0; names[i]; i++) {
        if (bits >> i & 1) {
            buffer_printf(page, "%s%s%s%s", separator, mark, names[i], mark);
            separator = ", ";
        }
    }
}

static void print_default(struct buffer *page, shc_option_id id)
{
    const struct option_rule *rule = &option_rules[id];
    json_t *value = option_to_json((shc_option){id, rule->fallback});
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    if (rule->type == TYPE_MASK)
        buffer_printf(page, "`0x%x`", rule->fallback);
    else if (rule->fallback == UNSET)
        buffer_printf(page, "unset");
    else
        buffer_printf(page, "`%s`", json_is_string(value) ? json_string_value(value) : text);
    free(text);
    json_decref(value);
}

static void print_option(struct buffer *page, shc_option_id id)
{
    const struct option_rule *rule = &option_rules[id];
    buffer_printf(page, "| `%s`%s | ", option_names[id],
                  strstr(option_homes[id], "NEWER") ? " (newer)" : "");
    print_default(page, id);
    buffer_printf(page, " | %s", option_help[id]);
    if (field_types[rule->type].names) {
        buffer_printf(page, " One of ");
        print_names(page, field_types[rule->type].names, UINT32_MAX, "`");
        buffer_printf(page, ".");
    }
    buffer_printf(page, " | ");
    print_names(page, field_types[TYPE_TARGET].names, rule->scope & FOR_SPIRV_INPUT, "");
    print_names(page, field_types[TYPE_LANGUAGE].names,
                (rule->scope & ~FOR_SPIRV_INPUT) / FOR_LANGUAGE(0), "");
    if (rule->stages != STAGES_ALL) {
        buffer_printf(page, "; ");
        print_names(page, field_types[TYPE_STAGE].names, rule->stages, "");
    }
    if (rule->needs > NEED_LAST_OPTION)
        buffer_printf(page, "; with %s", conditions[rule->needs - NEED_LAST_OPTION - 1]);
    else if (rule->needs)
        buffer_printf(page, "; with `%s`", option_names[rule->needs]);
    buffer_printf(page, " |\n");
}

static const char *section_of(uint32_t scope)
{
    if (!(scope & FOR_SPIRV_INPUT))
        return "Source languages";
    if (scope == FOR_MSL || scope == FOR_HLSL)
        return scope == FOR_MSL ? "MSL" : "HLSL";
    return scope & ~FOR_GL ? "Several targets" : "GLSL and ESSL";
}

START_TEST(the_manual_lists_the_table)
{
    static const char *const sections[] = {"Several targets", "MSL", "GLSL and ESSL", "HLSL",
                                           "Source languages"};
    struct buffer manual = read_file(SOURCE_DIR "/docs/options.md");
    const char *tables = strstr((const char *)manual.data, "\n## Several targets\n");
    ck_assert_ptr_nonnull(tables);
    struct buffer page = {};
    buffer_append(&page, manual.data, (size_t)(tables - (const char *)manual.data));
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
        buffer_printf(&page,
                      "\n## %s\n\n| Option | Default | Meaning | Applies to |\n|---|---|---|---|\n",
                      sections[i]);
        for (uint32_t id = 1; id < OPTION_LIMIT; id++)
            if (strcmp(section_of(option_rules[id].scope), sections[i]) == 0)
                print_option(&page, id);
    }
    if (strcmp((const char *)page.data, (const char *)manual.data) != 0) {
        FILE *file = fopen(BUILD_DIR "/options.md", "w");
        ck_assert(file && fputs((const char *)page.data, file) >= 0 && fclose(file) == 0);
        ck_abort_msg("docs/options.md differs from options.def: copy " BUILD_DIR
                     "/options.md over it");
    }
    buffer_free(&page);
    buffer_free(&manual);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("fields");
    TCase *group = suite_add_group(suite, "table");
    tcase_add_test(group, every_public_member_is_in_the_table);
    tcase_add_test(group, every_public_option_is_in_the_table);
    tcase_add_loop_test(group, every_field_survives_the_encoding_and_json, 0, 4);
    tcase_add_test(group, the_manual_lists_the_table);
    return suite;
}
