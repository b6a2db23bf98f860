/* Modules for tests that go through many. */
#ifndef TESTS_SUPPORT_CORPUS_H
#define TESTS_SUPPORT_CORPUS_H

#include "common/buffer.h"

/* Whether SHADERCACHE_TEST_LONG=1 asks for the full form of each test. */
bool tests_are_long(void);

/* Calls `visit` for the corpus's modules that match a pattern such as "*.comp.spv": for all of them
 * in a long run, and otherwise for every `stride`th. Gives their number; 0 means no corpus. */
size_t visit_corpus(const char *pattern, size_t stride,
                    void (*visit)(const char *path, struct span module));

/* The same for one of the corpus's folders, such as "dxbc". */
size_t visit_corpus_folder(const char *folder, size_t stride,
                           void (*visit)(const char *path, struct span content));

/* Compiles each GLSL or assembly file that matches, and calls `visit` for its module. */
void visit_shaders(const char *pattern, void (*visit)(const char *path, struct span module));

#endif
