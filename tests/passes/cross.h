/* SPIRV-Cross with its default options, in process and without the project's back ends. */
#ifndef TESTS_PASSES_CROSS_H
#define TESTS_PASSES_CROSS_H

#include "common/buffer.h"
#include "common/error.h"

/* Converts to MSL 2.3 or GLSL 450 and discards the text. */
bool cross_converts(struct span module, shc_target target, struct error *error);

#endif
