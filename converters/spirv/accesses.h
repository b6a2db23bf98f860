/* Follows a variable's pointer to everything that reads or writes it.
 *
 * A value's scalar components are its lanes, numbered in order. A composite with more than 64
 * counts as a single lane, which only a store to all of it overwrites. */
#ifndef CONVERTERS_SPIRV_ACCESSES_H
#define CONVERTERS_SPIRV_ACCESSES_H

#include "converters/spirv/uses.h"

enum {
    SPIRV_MAX_LANES = 64
};

enum spirv_access_kind {
    /* An access chain or a copy of the pointer; its own accesses are listed too. */
    SPIRV_DERIVES,
    SPIRV_READS,
    SPIRV_WRITES,
    /* An argument of a call, which may read and write it. */
    SPIRV_LENDS,
    /* Non-semantic debug information. */
    SPIRV_DESCRIBES,
    /* The pointer goes where we cannot follow. */
    SPIRV_ESCAPES
};

/* What a pointer points to. */
struct spirv_place {
    uint32_t type;
    /* How many indexes lead to it from the variable. */
    uint32_t depth;
    uint8_t first_lane;
    uint8_t lane_count;
    /* It is just those lanes, rather than somewhere within them. */
    bool exact;
    /* A run-time index decides whether it is in the traced part at all. */
    bool perhaps_outside;
};

struct spirv_access {
    struct spirv_use use;
    enum spirv_access_kind kind;
    struct spirv_place place;
};

struct spirv_accesses {
    /* In the module's order; within one instruction, reads come first. */
    struct spirv_access *list;
    size_t count;
};

struct spirv_tracer {
    struct spirv_module *module;
    struct spirv_uses uses;
    uint8_t *lane_counts;
    struct spirv_access *found;
};

/* It sees the module as it is now. */
struct spirv_tracer spirv_tracer_new(struct spirv_module *module);

/* 0 unless the type is made of numbers and booleans alone. */
uint32_t spirv_lane_count(struct spirv_tracer *tracer, uint32_t type);

/* The accesses to the part of a variable that the literal indexes in `path` name, or to something
 * around that part. Lanes are the part's own. Entry points' interface lists are left out. */
struct spirv_accesses spirv_trace(struct spirv_tracer *tracer, const struct spirv_inst *variable,
                                  struct spirv_words path);

static inline uint64_t spirv_lanes(struct spirv_place place)
{
    return UINT64_MAX >> (SPIRV_MAX_LANES - place.lane_count) << place.first_lane;
}

static inline uint64_t spirv_lanes_read(const struct spirv_access *access)
{
    const bool reads =
        access->kind == SPIRV_READS || access->kind == SPIRV_LENDS || access->kind == SPIRV_ESCAPES;
    return reads ? spirv_lanes(access->place) : 0;
}

static inline uint64_t spirv_lanes_perhaps_written(const struct spirv_access *access)
{
    const bool writes = access->kind == SPIRV_WRITES || access->kind == SPIRV_LENDS ||
                        access->kind == SPIRV_ESCAPES;
    return writes ? spirv_lanes(access->place) : 0;
}

static inline uint64_t spirv_lanes_overwritten(const struct spirv_access *access)
{
    return access->kind == SPIRV_WRITES && access->place.exact ? spirv_lanes(access->place) : 0;
}

#endif
