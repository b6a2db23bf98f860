/* The flags that describe a conversion. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "cli/cli.h"
#include "common/json/json.h"

#define TARGET_CHOICES "msl, glsl, essl, hlsl, spirv"
/* clang-format off */
#define VALIDATE_FLAG {.name = "validate", .value = "LEVEL", .help = "how much to check the module (default: full)", .choices = "full, structure"}
/* clang-format on */

extern const struct flag request_flags[];

/* Gives a request without an input in `parsed->decoded.request`. Free it even after a failure. */
bool request_from_flags(struct cli *cli, struct parsed_request *parsed);
/* The part of that which needs no configuration: target, entry point, passes and validation. */
bool request_apply_flags(struct cli *cli, shc_request *request);
/* Leaves the value alone if the flag is not given. */
bool flag_name(struct cli *cli, const char *flag, enum name_kind kind, uint32_t *value);

#endif
