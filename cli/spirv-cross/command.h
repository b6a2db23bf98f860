/* A spirv-cross command line, as a request. Whatever these calls refuse goes to the real program,
 * so they accept only what they are sure to read as it does. */
#ifndef CLI_SPIRV_CROSS_COMMAND_H
#define CLI_SPIRV_CROSS_COMMAND_H

#include "common/request/fields.h"

/* What the flags say that is no part of a request's lists. */
struct settings {
    const char *input;
    const char *output;
    const char *entry;
    shc_stage stage;
    uint32_t msl;
    uint32_t hlsl;
    uint32_t iterations;
};

/* Entry points are renamed before one is chosen, so a request holds at most its own new name. */
struct rename {
    const char *from;
    const char *to;
    shc_stage stage;
};

/* Of SHC_OPTION_PLATFORM. */
#define PLATFORM_IOS 0U

enum {
    PART_SETTINGS = TAG_REQUEST,
    /* Between these two, each of the request's lists has its tag. */
    PART_RENAMES = TAG_COUNT,
    PART_COUNT
};

/* Zeroed means empty. It borrows the arguments. */
struct command_line {
    struct settings settings;
    struct buffer parts[PART_COUNT];
    struct buffer summary;
};

bool command_parse(struct command_line *command, char *const *arguments, struct error *error);
/* The request borrows from the command and the module. */
bool command_request(struct command_line *command, struct span module, shc_request *request,
                     struct error *error);
void command_free(struct command_line *command);

#endif
