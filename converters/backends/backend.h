/* SPIRV-Cross, behind one C function. Its own C API lacks options and results that callers need. */
#ifndef CONVERTERS_BACKENDS_BACKEND_H
#define CONVERTERS_BACKENDS_BACKEND_H

#include "common/buffer.h"
#include "common/error.h"

struct backend_job {
    /* Normalized, with its values checked. */
    const shc_request *request;
    const uint32_t *words;
    size_t count;
    /* The note, stage and passes, which the back end copies into its result. */
    shc_result known;
};

/* `out` gets the result record or, on failure, any text written so far. */
bool backend_run(const struct backend_job *job, struct buffer *out, struct error *error);

#endif
