#ifndef CONVERTERS_SPIRV_EXTENT_H
#define CONVERTERS_SPIRV_EXTENT_H

#include "common/error.h"

/* SPIRV-Cross spells out each element of a null constant and, if it `flattens_interface`, of an
 * input or output. This refuses at once a module of a few bytes that would take it gigabytes. The
 * module's structure must have been checked. */
bool spirv_check_extents(const uint32_t *words, size_t count, bool flattens_interface,
                         struct error *error);

#endif
