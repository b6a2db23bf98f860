/* The daemon's settings: flags, over the environment, over the config file, over defaults. */
#ifndef DAEMON_SETTINGS_H
#define DAEMON_SETTINGS_H

#include "common/error.h"

struct settings {
    char *socket;
    uint64_t max_size;
    uint64_t memory_size;
    uint64_t max_input_size;
    uint64_t max_blob_size;
    uint64_t worker_memory;
    uint64_t workers;
    uint64_t cpu_ms;
    uint64_t idle_seconds;
    uint64_t compact_seconds;
    char *packs;
    char *remote;
    char *remote_password_file;
    uint64_t remote_read_only;
    uint64_t remote_timeout_ms;
    uint64_t remote_expiry_seconds;

    /* Only flags set these. */
    const char *directory;
    bool detach;
};

enum invocation {
    INVOCATION_RUN,
    INVOCATION_ANSWERED, /* --help or --version */
    INVOCATION_WRONG
};

enum invocation settings_load(int argc, char **argv, struct settings *settings,
                              struct error *error);
void settings_free(struct settings *settings);

/* Applies a config file's text. */
bool settings_parse_config(const char *text, struct settings *settings, struct error *error);

#endif
