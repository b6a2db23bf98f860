/* Seeded compute programs whose every result is defined and exact, so that a pass must leave
 * their buffers the same bit for bit. */
#ifndef TESTS_DRIVER_GENERATE_H
#define TESTS_DRIVER_GENERATE_H

#include "tests/driver/driver.h"

/* The programs declare specialization constants 0 up to this. */
#define GENERATED_VALUES 6

/* GLSL text. Its functions have about `statements` statements each. */
struct buffer generate_program(uint64_t seed, unsigned statements);
void generate_values(uint64_t seed, shc_spec_value values[GENERATED_VALUES]);

/* This seed fills the buffers with floats from 1/4 to 1, and any other with integers below 16. */
#define SEED_OF_FLOATS UINT64_MAX

/* Runs both modules on the same seeded buffers, and fails the test if they end up different.
 * Only `before` is given the values. Says whether the modules wrote anything. */
bool assert_same_buffers(struct span before, struct span after, const shc_spec_value *values,
                         size_t value_count, uint64_t seed);

#endif
