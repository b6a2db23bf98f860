/* What the end-to-end tests of compaction, packs and warming share. */
#ifndef TESTS_PACKS_SUPPORT_H
#define TESTS_PACKS_SUPPORT_H

#include "daemon/pack/pack.h"
#include "tests/support/cache.h"

/* Stops the daemon, and replaces `client` with one that sees the environment as it is now. */
void restart(void);
/* Moves to the data folder of this name in the scratch folder. */
void use_cache(const char *name);
/* Moves to a copy of the programs whose worker differs by a byte, as after an upgrade. */
void upgrade(void);

/* Converts the numbered shaders from `first` up to `end`, as this application. */
void convert_range(const char *application, uint32_t first, uint32_t end);
/* Asserts that they come back right without a conversion. */
void assert_cached(uint32_t first, uint32_t end);
bool is_cached(uint32_t number);

/* Blobs of about 16 KiB that share lines with one another, as shaders do. */
struct buffer numbered_blob(uint32_t number);
void put_blobs(uint32_t first, uint32_t end);
void assert_blobs(uint32_t first, uint32_t end);

/* Runs `shadercache ARGUMENTS --json`, which must succeed, and returns a count from its answer. */
int64_t count_from(const char *arguments, const char *name);
/* Runs `shadercache ARGUMENTS`, which must exit with status 1 and say `cause`. */
void assert_fails(const char *arguments, const char *cause);

struct pack *open_pack(const char *path);
/* Writes a pack with right checksums, whose one entry gives shader 1 the result of shader 2. */
void make_wrong_pack(const char *path);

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
