/* Handing a run over to the real spirv-cross. */
#ifndef CLI_SPIRV_CROSS_REAL_H
#define CLI_SPIRV_CROSS_REAL_H

#include "common/error.h"

/* Whether a drop-in started this process, taking it for the real program. */
bool real_is_sought(void);
/* Replaces this process with $SHADERCACHE_SPIRV_CROSS, else the first spirv-cross in PATH that is
 * no drop-in. Returns only if there is none. */
void real_run(char **arguments, struct error *error);

#endif
