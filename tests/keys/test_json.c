/* Configurations as people write them, and what explanations say. JSON is written here with ' for
 * ". */
#include "common/json/json.h"
#include "common/request/summary.h"
#include "tests/support/suite.h"
#include "tests/support/tools.h"

#include <stdlib.h>

static struct error error;

static const char *quoted(const char *text)
{
    static char copy[2048];
    ck_assert_uint_lt(strlen(text), sizeof copy);
    for (size_t i = 0; i <= strlen(text); i++)
        copy[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    return copy;
}

static json_t *config_of(const char *text)
{
    return config_parse(span_of(quoted(text), strlen(text)), &error);
}

static bool parse(const char *text, struct parsed_request *parsed)
{
    *parsed = (struct parsed_request){};
    json_t *config = config_of(text);
    const bool valid = config && request_from_json(config, parsed, &error);
    json_decref(config);
    return valid;
}

static void assert_json(const json_t *json, const char *expected)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    ck_assert_str_eq(text, quoted(expected));
    free(text);
}

static const char *const spellings[] = {
    "{'options':{'msl_version':'2.3','argument_buffers':true},"
    "'bindings':[{'stage':'fragment','binding':17,'type':'sampled_image','texture':3}]}",
    "\xef\xbb\xbf\r\n{'Options': {'MSL_VERSION': 2.3, 'argument-buffers': 1},\r\n\r\n"
    "'Bindings':[{'Stage':'FRAG','binding':'0x11','type':'SampledImage','texture':3.0,'count':1,"
    "'set':null,'out_used':'garbage'}], 'inputs': null}\r\n",
    "{'options':{'msl_version':20300,'argumentBuffers':'On'},'inputs':[],"
    "'bindings':[{'stage':5,'binding':'017','type':3,'texture':'3'}]}",
};

START_TEST(spellings_give_one_request)
{
    struct parsed_request parsed;
    ck_assert_msg(parse(spellings[_i], &parsed), "%s", error.message);
    const shc_request *request = &parsed.decoded.request;
    ck_assert_uint_eq(request_option(request, SHC_OPTION_MSL_VERSION), SHC_MSL_VERSION(2, 3));
    ck_assert_uint_eq(request_option(request, SHC_OPTION_ARGUMENT_BUFFERS), 1);
    const shc_binding binding = {SHC_STAGE_FRAGMENT,         0, 17,
                                 SHC_RESOURCE_SAMPLED_IMAGE, 1, .texture = 3};
    ck_assert_uint_eq(request->binding_count, 1);
    ck_assert_mem_eq(request->bindings, &binding, sizeof binding);
    parsed_request_free(&parsed);
}
END_TEST

static const char *const faults[][2] = {
    {"", "not valid JSON"},
    {"[]", "expected an object"},
    {"{'options':{},\n}", "line 2, column 1"},
    {"\xff\xfe{", "UTF-8"},
    {"{'inputs':[],'inputs':[]}", "duplicate"},
    {"{'inputs':[],'Inputs':[]}", "inputs is given twice"},
    {"{'binding':[]}", "unknown field 'binding'; did you mean 'bindings'?"},
    {"{'options':{'msl_verison':1}}", "did you mean 'msl_version'?"},
    {"{'options':{'flip':1}}", "did you mean 'flip_vert_y'?"},
    {"{'options':[]}", "options: expected an object"},
    {"{'options':{'msl_version':'2.x'}}", "option msl_version: '2.x' is not a version"},
    {"{'options':{'msl_version':230}}", "'230' is not a version"},
    {"{'options':{'multiview':2}}", "'2' is not true or false"},
    {"{'options':{'default_point_size':1e60}}", "not a finite number"},
    {"{'bindings':{}}", "bindings: expected a list"},
    {"{'bindings':[{},{'type':'imgae'}]}",
     "bindings[1]: type: unknown value 'imgae'; did you mean 'image'?"},
    {"{'bindings':[{'set':-1}]}", "set: '-1' is not a whole number"},
    {"{'bindings':[{'count':4294967296}]}", "count: '4294967296' is not a whole number"},
    {"{'bindings':[{'buffer':1.5}]}", "buffer: '1.5' is not a whole number"},
    {"{'inputs':[{'vecsize':5}]}", "5 is not in the range 0 to 4"},
    {"{'discrete_sets':[null]}", "discrete_sets[0]: expected a value"},
    {"{'entry_point':3}", "entry_point: expected a string"},
    {"{'spec_values':[{'id':1}]}", "value: expected a number"},
};

START_TEST(faults_are_named)
{
    struct parsed_request parsed;
    ck_assert(!parse(faults[_i][0], &parsed));
    ck_assert_msg(strstr(error.message, quoted(faults[_i][1])), "%s", error.message);
    parsed_request_free(&parsed);
}
END_TEST

START_TEST(assignments_are_merged_over_a_file)
{
    json_t *config = config_of("{'options':{'shader_model':30,'SHADER_MODEL':40},"
                               "'spec_values':[{'ID':'1','value':7},{'id':9,'value':0.25}]}");
    static const char *const specs[] = {"1=-2", "2 = true", "3=bits:0xff", "4=1e3", "5=0x10"};
    for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
        ck_assert(config_set_spec(config, specs[i], &error));
    ck_assert(config_set_option(config, "shader_model=5.1", &error));
    static const char *const wrong[] = {"1",      "x=1", "1=", "1=1.5x", "1=9223372036854775808",
                                        "1=1e999"};
    for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
        ck_assert(!config_set_spec(config, wrong[i], &error) &&
                  !config_set_option(config, wrong[i], &error));
    struct parsed_request parsed;
    ck_assert(request_from_json(config, &parsed, &error));
    json_t *written = request_to_json(&parsed.decoded.request);
    assert_json(json_object_get(written, "options"), "{'shader_model':51}");
    assert_json(json_object_get(written, "spec_values"),
                "[{'id':9,'value':0.25},{'id':1,'value':-2},{'id':2,'value':1},"
                "{'id':3,'value':'bits:0xff'},{'id':4,'value':1000.0},{'id':5,'value':16}]");
    json_decref(written);
    json_decref(config);
    parsed_request_free(&parsed);
}
END_TEST

/* ---- Explanations, for buffers.comp ---- */

static struct buffer summary;

static void scan_shader(void)
{
    struct buffer module = tool_compile_file(SOURCE_DIR "/tests/keys/shaders/buffers.comp");
    ck_assert(summary_scan(SHC_LANGUAGE_SPIRV, buffer_span(&module), &summary, &error));
    buffer_free(&module);
}

START_TEST(each_field_is_explained)
{
    struct parsed_request parsed;
    ck_assert(
        parse("{'validation':'full','options':{'msl_version':2.3,'platform':'macos','version':450,"
              "'flip_vert_y':true,'view_mask_buffer_index':1},"
              "'spec_values':[{'id':7,'value':1},{'id':8,'value':1}],'discrete_sets':[0],"
              "'bindings':[{'binding':2,'buffer':1,'sampler':4},{'binding':1},{'stage':'vertex'}]}",
              &parsed));
    json_t *explanation = request_explain(
        &parsed.decoded.request, &(struct key_basis){.summary = buffer_span(&summary)}, &error);
    struct buffer text = {};
    size_t index;
    const json_t *field;
    json_array_foreach (json_object_get(explanation, "fields"), index, field) {
        const json_t *ignored = json_array_get(json_object_get(field, "ignored"), 0);
        buffer_printf(&text, "%c%s%s%s: %s\n",
                      json_is_true(json_object_get(field, "kept")) ? '+' : '-',
                      json_string_value(json_object_get(field, "field")), ignored ? " but " : "",
                      ignored ? json_string_value(ignored) : "",
                      json_string_value(json_object_get(field, "reason")));
    }
    ck_assert_str_eq((const char *)text.data,
                     "+target: it can affect this conversion\n"
                     "-validation: it is checked for every request and never changes a result\n"
                     "+options.msl_version: it can affect this conversion\n"
                     "-options.platform: it is the default\n"
                     "-options.version: it does not apply to this target or input language\n"
                     "-options.flip_vert_y: it does not apply to this stage\n"
                     "-options.view_mask_buffer_index: it has no effect without another option\n"
                     "+spec_values[0]: the module declares it\n"
                     "-spec_values[1]: the module does not declare it\n"
                     "-discrete_sets[0]: the shader has no argument buffer for this set\n"
                     "+bindings[0] but sampler: the shader uses it\n"
                     "-bindings[1]: the shader does not use it\n"
                     "-bindings[2]: it does not apply to this stage\n");
    buffer_free(&text);
    json_decref(explanation);
    parsed_request_free(&parsed);
}
END_TEST

static const struct {
    const char *stored;
    const char *requested;
    const char *cause;
    const char *changes;
} differences[] = {
    {"{}", "{'bindings':[{'binding':1}]}", "none", "[]"},
    {"{}", "{'target':'hlsl'}", "target", "[['target','msl','hlsl']]"},
    {"{}", "{'passes':['optimize']}", "passes", "[['passes',[],['optimize']]]"},
    {"{'spec_values':[{'id':7,'value':1}]}", "{'spec_values':[{'id':7,'value':2}]}",
     "specialization", "[['spec_values[id 7].value',1,2]]"},
    {"{'bindings':[{'binding':2}]}",
     "{'options':{'msl_version':2.1},'bindings':[{'binding':2,'buffer':4}]}", "options",
     "[['options.msl_version','1.2','2.1'],['bindings[set 0, binding 2].buffer',0,4]]"},
    {"{'options':{'argument_buffers':1},'discrete_sets':[1]}",
     "{'options':{'argument_buffers':1},'discrete_sets':[0]}", "bindings",
     "[['discrete_sets[set 0]',null,0],['discrete_sets[set 1]',1,null]]"},
};

START_TEST(differences_are_exact)
{
    const char *const texts[] = {differences[_i].stored, differences[_i].requested};
    struct normalized sides[2];
    for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
        struct parsed_request parsed;
        ck_assert(parse(texts[i], &parsed));
        ck_assert(request_normalize(&parsed.decoded.request,
                                    &(struct key_basis){.summary = buffer_span(&summary)},
                                    &sides[i], &error));
        parsed_request_free(&parsed);
    }
    struct difference difference;
    json_t *changes = json_array();
    ck_assert(request_difference(sides[0].request, sides[1].request, &difference, changes, &error));
    ck_assert_str_eq(difference_cause_name(difference.cause), differences[_i].cause);
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        json_array_set_new(changes, i,
                           json_pack("[OOO]", json_object_get(change, "field"),
                                     json_object_get(change, "stored"),
                                     json_object_get(change, "requested")));
    }
    assert_json(changes, differences[_i].changes);
    json_decref(changes);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("json");
    TCase *group = suite_add_group(suite, "configurations");
    tcase_add_loop_test(group, spellings_give_one_request, 0, ARRAY_SIZE(spellings));
    tcase_add_loop_test(group, faults_are_named, 0, ARRAY_SIZE(faults));
    tcase_add_test(group, assignments_are_merged_over_a_file);
    group = suite_add_group(suite, "explanations");
    tcase_add_unchecked_fixture(group, scan_shader, nullptr);
    tcase_add_test(group, each_field_is_explained);
    tcase_add_loop_test(group, differences_are_exact, 0, ARRAY_SIZE(differences));
    return suite;
}
