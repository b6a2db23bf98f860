/* A summary is what one scan of an input learns: all that the relevance rule needs to know of it.
 * It is flat and fixed-width, and readers check its bounds, as it lies in shared memory. */
#ifndef COMMON_REQUEST_SUMMARY_H
#define COMMON_REQUEST_SUMMARY_H

#include "common/buffer.h"
#include "common/error.h"

enum verdict {
    VERDICT_NONE,
    VERDICT_VALID,
    /* The module uses something that the validator does not know; its structure is sound. */
    VERDICT_BEYOND_VALIDATOR
};

static inline bool language_has_summary(shc_language language)
{
    return language == SHC_LANGUAGE_SPIRV;
}

/* Takes linear time on any bytes, and names the cause where they are not the language at all. */
bool summary_scan(shc_language language, struct span input, struct buffer *summary,
                  struct error *error);

/* The verdict is a summary's first word; a scan leaves VERDICT_NONE. */
static inline enum verdict summary_verdict(struct span summary)
{
    struct reader reader = reader_of(summary);
    return (enum verdict)reader_u32(&reader);
}

/* Both hashes are already uniform, so the hit path need not hash again. */
static inline shc_hash summary_key(shc_hash identity, shc_hash input, shc_language language)
{
    return (shc_hash){(identity.low ^ input.low) + language, identity.high ^ input.high};
}

#endif
