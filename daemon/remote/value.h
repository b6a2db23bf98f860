/* What the remote holds under a key: how one job of a worker ended. */
#ifndef DAEMON_REMOTE_VALUE_H
#define DAEMON_REMOTE_VALUE_H

#include "daemon/codec/codec.h"
#include "daemon/outcome.h"

/* Larger results would hold up the lookups behind them, and stay on their machine. */
#define VALUE_MAX_BODY_BYTES (16 * MIB)
#define VALUE_MAX_STORED_BYTES (VALUE_MAX_BODY_BYTES + MIB)

/* These numbers are stored. */
enum value_kind {
    VALUE_NONE = 0,
    VALUE_RESULT = 1,  /* the cost, and a result record */
    VALUE_VERDICT = 2, /* the verdict */
    VALUE_REFUSAL = 3  /* the status, and a sized message followed by any partial text */
};

struct value {
    enum value_kind kind;
    uint32_t number;
    struct bytes *body;
};

/* What is asked for: a conversion's key, or the key of the summary of a module to validate. */
struct subject {
    shc_hash key;
    bool is_verdict;
};

struct subject_name {
    char text[48];
};

struct subject_name subject_name(struct subject subject);

/* VALUE_NONE for what holds on this machine only, such as a crash or a limit. */
struct value value_from_outcome(struct subject subject, const struct outcome *outcome);
/* The outcome has a reference to its payload, and may point to `error`. */
struct outcome value_to_outcome(const struct value *value, struct error *error);

/* Replaces the contents of `stored`. False without memory. */
bool value_encode(struct codec *codec, struct subject subject, const struct value *value,
                  struct buffer *stored);
/* Safe on any bytes. VALUE_NONE unless they are sound and were encoded for this subject. */
struct value value_decode(struct codec *codec, struct subject subject, struct span stored);

#endif
