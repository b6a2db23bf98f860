/* Reads a command line by the table in flags.def. */
#include "cli/spirv-cross/command.h"
#include "common/stage_extensions.h"

#include <ctype.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum syntax {
    SYNTAX_END,
    /* These two take no argument: they give 1, and the entry's position in its list. */
    SYNTAX_PRESENT,
    SYNTAX_ORDINAL,
    SYNTAX_TEXT,
    SYNTAX_NUMBER,
    SYNTAX_POSITIVE,
    SYNTAX_HEX,
    /* The rest are in `words`. */
    SYNTAX_STAGE,
    SYNTAX_FORMAT,
    SYNTAX_RATE,
    SYNTAX_DIRECTION,
    SYNTAX_BUILTIN,
    SYNTAX_REGISTERS
};

static const struct {
    enum syntax syntax;
    char text[16];
    uint32_t value;
} words[] = {{SYNTAX_FORMAT, "other", SHC_FORMAT_OTHER},
             {SYNTAX_FORMAT, "u8", SHC_FORMAT_UINT8},
             {SYNTAX_FORMAT, "u16", SHC_FORMAT_UINT16},
             {SYNTAX_FORMAT, "any16", SHC_FORMAT_ANY16},
             {SYNTAX_FORMAT, "any32", SHC_FORMAT_ANY32},
             {SYNTAX_RATE, "vertex", SHC_RATE_PER_VERTEX},
             {SYNTAX_RATE, "primitive", SHC_RATE_PER_PRIMITIVE},
             {SYNTAX_RATE, "patch", SHC_RATE_PER_PATCH},
             {SYNTAX_DIRECTION, "in", SHC_EDIT_RENAME_INPUT},
             {SYNTAX_DIRECTION, "out", SHC_EDIT_RENAME_OUTPUT},
             {SYNTAX_BUILTIN, "Position", SpvBuiltInPosition},
             {SYNTAX_BUILTIN, "PointSize", SpvBuiltInPointSize},
             {SYNTAX_BUILTIN, "ClipDistance", SpvBuiltInClipDistance},
             {SYNTAX_BUILTIN, "CullDistance", SpvBuiltInCullDistance},
             /* SPIRV-Cross's HLSLBindingFlags. */
             {SYNTAX_REGISTERS, "push", 1},
             {SYNTAX_REGISTERS, "cbv", 2},
             {SYNTAX_REGISTERS, "srv", 4},
             {SYNTAX_REGISTERS, "uav", 8},
             {SYNTAX_REGISTERS, "sampler", 16},
             {SYNTAX_REGISTERS, "all", INT32_MAX},
#define ROW(text, stage) {SYNTAX_STAGE, text, stage},
             STAGE_EXTENSIONS(ROW)
#undef ROW
};

struct operand {
    uint8_t offset; /* in the entry */
    uint8_t syntax;
};

#define MAX_OPERANDS 4

static const struct flag {
    const char *name;
    uint8_t part;
    uint32_t preset[2]; /* the first words of a new entry, which is otherwise zero */
    struct operand operands[MAX_OPERANDS];
} flags[] = {
/* clang-format off */
#define INTO(type, member, syntax) {offsetof(type, member), SYNTAX_##syntax}
#define SETTING(member, syntax) INTO(struct settings, member, syntax)
#define EDITS(member, syntax) INTO(shc_edit, member, syntax)
#define PLACE(type) INTO(type, set, NUMBER), INTO(type, binding, NUMBER)
#define VARIABLE INTO(shc_variable, location, NUMBER), INTO(shc_variable, format, FORMAT), \
                 INTO(shc_variable, vecsize, NUMBER)
#define SWITCH(name, id, value) {name, TAG_OPTIONS, {SHC_OPTION_##id, value}, {}},
#define VALUE(name, id, syntax) \
    {name, TAG_OPTIONS, {SHC_OPTION_##id}, {INTO(shc_option, value, syntax)}},
#define EDIT(name, kind, ...) {name, TAG_EDITS, {SHC_EDIT_##kind}, {__VA_ARGS__}},
#define ENTRY(name, part, ...) {name, part, {}, {__VA_ARGS__}},
/* clang-format on */
#include "cli/spirv-cross/flags.def"
};

static bool parse_word(enum syntax syntax, const char *text, uint32_t *value)
{
    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        if (words[i].syntax == syntax && strcmp(words[i].text, text) == 0) {
            *value = words[i].value;
            return true;
        }
    }
    return false;
}

static bool parse_number(enum syntax syntax, const char *text, uint32_t *value)
{
    char *end;
    const unsigned long long number = strtoull(text, &end, syntax == SYNTAX_HEX ? 16 : 10);
    *value = (uint32_t)number;
    return isxdigit((unsigned char)*text) && !*end && number <= UINT32_MAX &&
           (number || syntax != SYNTAX_POSITIVE);
}

static bool take_operand(enum syntax syntax, uint32_t ordinal, char *const **next, uint8_t *field)
{
    uint32_t value = syntax == SYNTAX_PRESENT ? 1 : ordinal;
    if (syntax >= SYNTAX_TEXT) {
        const char *text = *(*next)++;
        if (!text)
            return false;
        if (syntax == SYNTAX_TEXT) {
            memcpy(field, &text, sizeof text);
            return true;
        }
        if (!(syntax < SYNTAX_STAGE ? parse_number : parse_word)(syntax, text, &value))
            return false;
    }
    memcpy(field, &value, sizeof value);
    return true;
}

static bool apply_flag(struct command_line *command, const struct flag *flag, char *const **next,
                       struct error *error)
{
    uint8_t *entry = (uint8_t *)&command->settings;
    uint32_t ordinal = 0;
    if (flag->part != PART_SETTINGS) {
        struct buffer *part = &command->parts[flag->part];
        const size_t size =
            flag->part == PART_RENAMES ? sizeof(struct rename) : lists[flag->part].entry_size;
        ordinal = (uint32_t)(part->size / size);
        if (!(entry = buffer_extend(part, size)))
            return error_out_of_memory(error);
        memset(entry, 0, size);
        memcpy(entry, flag->preset, MIN(size, sizeof flag->preset));
    }
    for (size_t i = 0; i < MAX_OPERANDS && flag->operands[i].syntax; i++)
        if (!take_operand(flag->operands[i].syntax, ordinal, next,
                          entry + flag->operands[i].offset))
            return error_set(error, SHC_ERROR_UNSUPPORTED, "%s has a missing or unusual value",
                             flag->name);
    return true;
}

static bool apply_rows(struct command_line *command, const char *name, char *const **next,
                       struct error *error)
{
    bool is_known = false;
    for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
        if (strcmp(flags[i].name, name) != 0)
            continue;
        is_known = true;
        if (!apply_flag(command, &flags[i], next, error))
            return false;
    }
    return is_known ||
           error_set(error, SHC_ERROR_UNSUPPORTED, "the cache does not handle the flag %s", name);
}

bool command_parse(struct command_line *command, char *const *arguments, struct error *error)
{
    while (*arguments) {
        const char *argument = *arguments++;
        if (argument[0] != '-' || !argument[1])
            command->settings.input = argument;
        else if (!apply_rows(command, argument, &arguments, error))
            return false;
    }
    if (command->settings.msl && command->settings.hlsl)
        return error_set(error, SHC_ERROR_UNSUPPORTED, "both --msl and --hlsl are given");
    return command->settings.input || error_set(error, SHC_ERROR_UNSUPPORTED, "no input is given");
}

void command_free(struct command_line *command)
{
    for (size_t i = 0; i < PART_COUNT; i++)
        buffer_free(&command->parts[i]);
    buffer_free(&command->summary);
}
