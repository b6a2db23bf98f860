/* What an administrator does to the scratch cache: restarts, upgrades and commands. */
#ifndef TESTS_SUPPORT_ADMINISTRATOR_H
#define TESTS_SUPPORT_ADMINISTRATOR_H

#include "tests/support/cache.h"

/* Stops the daemon, and replaces `client` with one that sees the environment as it is now. */
void restart(void);
/* Moves to the data folder of this name in the scratch folder. */
void use_cache(const char *name);
/* Moves to a copy of the programs whose worker differs by a byte, as after an upgrade. */
void upgrade(void);

/* Runs `shadercache ARGUMENTS --json`, which must succeed, and returns a count from its answer. */
int64_t count_from(const char *arguments, const char *name);
/* Runs `shadercache ARGUMENTS`, which must exit with status 1 and say `cause`. */
void assert_fails(const char *arguments, const char *cause);

#endif
