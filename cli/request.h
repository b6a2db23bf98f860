/* The flags that describe a conversion. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "cli/cli.h"
#include "common/json/json.h"

#define TARGET_CHOICES "msl, glsl, essl, hlsl, spirv"

extern const struct flag request_flags[];

/* Gives a request without an input in `parsed->decoded.request`. Free it even after a failure. */
bool request_from_flags(struct cli *cli, struct parsed_request *parsed);
/* Leaves the value alone if the flag is not given. */
bool flag_name(struct cli *cli, const char *flag, enum name_kind kind, uint32_t *value);

#endif
