/* Filling the scratch cache with numbered shaders and blobs, and finding them again. */
#ifndef TESTS_SUPPORT_NUMBERED_H
#define TESTS_SUPPORT_NUMBERED_H

#include "tests/support/cache.h"

/* Converts the numbered shaders from `first` up to `end`, as this application. */
void convert_range(const char *application, uint32_t first, uint32_t end);
/* Asserts that they come back right without a conversion. */
void assert_cached(uint32_t first, uint32_t end);
bool is_cached(uint32_t number);

/* Blobs of about 16 KiB that share lines with one another, as shaders do. */
struct buffer numbered_blob(uint32_t number);
void put_blobs(uint32_t first, uint32_t end);
void assert_blobs(uint32_t first, uint32_t end);

#endif
