/* The names of the results in an output folder. */
#ifndef CLI_MIRROR_H
#define CLI_MIRROR_H

#include "cli/inputs.h"

/* Gives each input without a problem its output, or a problem if that is an earlier one's. */
void mirror_inputs(const char *folder, shc_target target, struct inputs *inputs);

#endif
