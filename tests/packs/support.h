/* What the end-to-end tests of compaction, packs and warming share. */
#ifndef TESTS_PACKS_SUPPORT_H
#define TESTS_PACKS_SUPPORT_H

#include "daemon/pack/pack.h"
#include "tests/support/administrator.h"
#include "tests/support/numbered.h"

struct pack *open_pack(const char *path);

enum wrongness {
    WRONG_RESULT,  /* shader 1 has the result of shader 2 */
    WRONG_KEY,     /* all of shader 2 is under the key of shader 1 */
    WRONG_SUMMARY, /* shader 1 has a summary that no scan gives */
    WRONGNESS_COUNT
};

/* Writes a pack with right checksums and one wrong entry. */
void make_wrong_pack(const char *path, enum wrongness wrongness);

enum interruption {
    INTERRUPT_CLIENT,
    INTERRUPT_BY_STOP,
    INTERRUPT_BY_KILL,
    INTERRUPTION_COUNT
};

/* Runs an admin command on the file at `path`, if any, and interrupts it at the first report of
 * more than this share done. False if it ended before there was one. */
bool interrupt(const char *command, const char *path, double share, enum interruption how);

#endif
