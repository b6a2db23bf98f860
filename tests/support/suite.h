/* Every test program defines test_suite(); suite.c supplies main(). */
#ifndef TESTS_SUPPORT_SUITE_H
#define TESTS_SUPPORT_SUITE_H

#include "common/buffer.h"

#include <check.h>
#include <stdio.h>

Suite *test_suite(void);

/* Adds a case whose tests each get their own process and a generous time limit. */
TCase *suite_add_group(Suite *suite, const char *name);

/* Reads a whole file, followed by a NUL that `size` does not count, or fails the test. */
struct buffer read_file(const char *path);
struct buffer read_stream(FILE *file);
void save(const char *path, struct span content);

/* A seeded generator, the same on every platform. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

#endif
