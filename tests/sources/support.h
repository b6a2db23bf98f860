/* Files in the scratch folder, and the command run on them. */
#ifndef TESTS_SOURCES_SUPPORT_H
#define TESTS_SOURCES_SUPPORT_H

#include "tests/support/cache.h"

/* Both create the folders on the way. */
void put_bytes(const char *path, struct span content);
void put_text(const char *path, const char *text);

/* Each runs `shadercache convert ARGUMENTS`. */
void assert_prints(const char *arguments, const char *expected);
void assert_served(const char *arguments, const char *served);
/* The exit status must be 1. */
void assert_refuses(const char *arguments, const char *expected);
/* `oracle` is a command that writes expected.spv. */
void assert_same_module(const char *arguments, const char *oracle);

#endif
