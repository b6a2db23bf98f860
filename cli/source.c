#include "cli/source.h"

#include "cli/files.h"
#include "cli/includes.h"
#include "common/directive.h"
#include "common/json/json.h"
#include "common/request/dxbc.h"
#include "common/stage_extensions.h"

#include <strings.h>

#define SPIRV_MAGIC 0x07230203U

/* clang-format off */
const struct flag source_flags[] = {
    {.name = "from", .value = "LANGUAGE", .help = "the inputs' language (default: by magic number or extension)", .choices = "spirv, glsl, hlsl, dxbc, spvasm"},
    {.name = "define", .value = "NAME[=VALUE]", .help = "define a macro for GLSL and HLSL (default value: 1)", .letter = 'D'},
    {.name = "include-dir", .value = "DIR", .help = "also look for included files here", .letter = 'I'},
    {}
};
/* clang-format on */

struct extension {
    const char *text;
    uint32_t meaning;
};

static const struct extension language_extensions[] = {{"spv", SHC_LANGUAGE_SPIRV},
                                                       {"spirv", SHC_LANGUAGE_SPIRV},
                                                       {"glsl", SHC_LANGUAGE_GLSL},
                                                       {"hlsl", SHC_LANGUAGE_HLSL},
                                                       {"dxbc", SHC_LANGUAGE_DXBC},
                                                       {"cso", SHC_LANGUAGE_DXBC},
                                                       {"dxil", SHC_LANGUAGE_DXBC},
                                                       {"spvasm", SHC_LANGUAGE_SPIRV_ASSEMBLY},
                                                       {}};

#define ROW(text, stage) {text, stage},
static const struct extension stage_extensions[] = {STAGE_EXTENSIONS(ROW){}};
#undef ROW

/* Other languages' files end in these too, so they count only before .glsl or .hlsl. */
static const struct extension short_stage_extensions[] = {
    {"vs", SHC_STAGE_VERTEX},          {"hs", SHC_STAGE_TESS_CONTROL},
    {"ds", SHC_STAGE_TESS_EVALUATION}, {"gs", SHC_STAGE_GEOMETRY},
    {"ps", SHC_STAGE_FRAGMENT},        {"fs", SHC_STAGE_FRAGMENT},
    {"cs", SHC_STAGE_COMPUTE},         {}};

/* What a name or some bytes tell. */
struct kind {
    bool has_language;
    shc_language language;
    shc_stage stage;
};

/* Shortens `*size` if that much of the name ends in one of the extensions. */
static const struct extension *take_extension(const char *name, size_t *size,
                                              const struct extension *extensions)
{
    for (const struct extension *at = extensions; at->text; at++) {
        const size_t length = strlen(at->text);
        if (*size > length && name[*size - length - 1] == '.' &&
            strncasecmp(name + *size - length, at->text, length) == 0) {
            *size -= length + 1;
            return at;
        }
    }
    return nullptr;
}

size_t source_stem_size(const char *name)
{
    size_t size = strlen(name);
    take_extension(name, &size, language_extensions);
    return size;
}

static struct kind kind_of_name(const char *name)
{
    size_t size = strlen(name);
    const struct extension *language = take_extension(name, &size, language_extensions);
    const struct extension *stage = take_extension(name, &size, stage_extensions);
    if (language && !stage)
        stage = take_extension(name, &size, short_stage_extensions);
    return (struct kind){language != nullptr, language ? language->meaning : SHC_LANGUAGE_GLSL,
                         stage ? stage->meaning : SHC_STAGE_ANY};
}

static bool is_compiled_by_glslang(shc_language language)
{
    return language == SHC_LANGUAGE_GLSL || language == SHC_LANGUAGE_HLSL;
}

static bool language_from_flag(const struct cli *cli, shc_language *language)
{
    const char *name = flag_value(cli, "from");
    struct error ignored; /* the flag's choices have been checked */
    uint32_t value;
    if (!name || !name_parse(NAMES_LANGUAGE, name, &value, &ignored))
        return false;
    *language = (shc_language)value;
    return true;
}

bool source_is_shader(const struct cli *cli, const char *name)
{
    const struct kind kind = kind_of_name(name);
    shc_language wanted = kind.language;
    language_from_flag(cli, &wanted);
    if (!kind.has_language)
        return kind.stage && is_compiled_by_glslang(wanted);
    /* Without a stage, x.glsl is a file for others to include. */
    return kind.language == wanted &&
           (kind.stage || !is_compiled_by_glslang(wanted) || flag_value(cli, "stage"));
}

static bool choose_language(const struct cli *cli, struct kind named, struct span bytes,
                            shc_language *language, struct error *error)
{
    if (language_from_flag(cli, language) || *language != SHC_LANGUAGE_SPIRV || !bytes.size)
        return true;
    struct reader reader = reader_of(bytes);
    const uint32_t magic = reader_u32(&reader);
    struct span text = text_without_bom(bytes);
    struct span operands;
    if (magic == SPIRV_MAGIC || magic == __builtin_bswap32(SPIRV_MAGIC))
        *language = SHC_LANGUAGE_SPIRV;
    else if (is_direct3d_bytecode(bytes))
        *language = SHC_LANGUAGE_DXBC;
    else if (named.has_language || named.stage || directive_find(&text, "version", &operands))
        *language = named.language;
    else
        return error_set(error, SHC_ERROR_INVALID,
                         "not SPIR-V or DXBC, as it has neither's magic number; for source code, "
                         "name the language with --from");
    return true;
}

static shc_stage stage_of_pragma(struct span text)
{
    static const struct extension names[] = {{"vertex", SHC_STAGE_VERTEX},
                                             {"tesscontrol", SHC_STAGE_TESS_CONTROL},
                                             {"tesseval", SHC_STAGE_TESS_EVALUATION},
                                             {"geometry", SHC_STAGE_GEOMETRY},
                                             {"fragment", SHC_STAGE_FRAGMENT},
                                             {"compute", SHC_STAGE_COMPUTE}};
    for (struct span operands; directive_find(&text, "pragma", &operands);)
        if (directive_take(&operands, "shader_stage") && directive_take(&operands, "("))
            for (size_t i = 0; i < ARRAY_SIZE(names); i++)
                if (directive_take(&operands, names[i].text))
                    return names[i].meaning;
    return SHC_STAGE_ANY;
}

/* They follow those of the configuration, and so override them. */
static void add_defines(const struct cli *cli, struct source *source)
{
    shc_request *request = &source->request;
    buffer_append(&source->defines, request->defines, request->define_count * sizeof(shc_define));
    const char *given;
    for (size_t cursor = 0; (given = flag_next(cli, "define", &cursor));) {
        buffer_append(&source->define_names, given, strcspn(given, "="));
        *(char *)checked(buffer_extend(&source->define_names, 1)) = '\0';
    }
    const char *name = (const char *)source->define_names.data;
    for (size_t cursor = 0; (given = flag_next(cli, "define", &cursor)); name += strlen(name) + 1) {
        const char *equals = strchr(given, '=');
        shc_define *define = checked(buffer_extend(&source->defines, sizeof *define));
        *define = (shc_define){name, equals ? equals + 1 : "1"};
    }
    request->defines = (const shc_define *)source->defines.data;
    request->define_count = source->defines.size / sizeof(shc_define);
}

bool source_load(const struct cli *cli, const char *path, const struct stat *status,
                 const shc_request *base, struct source *source, struct error *error)
{
    shc_request *request = &source->request;
    const struct kind named = kind_of_name(path);
    *request = *base;
    if (!file_read(path, status, &source->bytes, error) ||
        !choose_language(cli, named, buffer_span(&source->bytes), &request->language, error))
        return false;
    request->size = source->bytes.size;
    if (request->size && is_compiled_by_glslang(request->language)) {
        if (!request->stage)
            request->stage = named.stage;
        if (!request->stage)
            request->stage = stage_of_pragma(text_without_bom(buffer_span(&source->bytes)));
        add_defines(cli, source);
        if (!base->include_count && !includes_gather(cli, path, source, error))
            return false;
    }
    request->code = source->bytes.data;
    return true;
}

char *source_name_in(const char *message, const char *name)
{
    struct buffer text = {};
    for (const char *at; (at = strstr(message, SHC_SOURCE_NAME ":"));) {
        buffer_printf(&text, "%.*s%s", (int)(at - message), message, name);
        message = at + strlen(SHC_SOURCE_NAME);
    }
    buffer_printf(&text, "%s", message);
    return checked(text.data);
}

void source_free(struct source *source)
{
    buffer_free(&source->bytes);
    buffer_free(&source->includes);
    buffer_free(&source->included_files);
    buffer_free(&source->defines);
    buffer_free(&source->define_names);
}
