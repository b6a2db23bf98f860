/* The lists that only source languages and DXBC have. Include <shadercache.h> rather than this
 * file; docs/sources.md has examples. */
#ifndef SHADERCACHE_SOURCES_H
#define SHADERCACHE_SOURCES_H

#include "shadercache-lists.h"

#include <stddef.h>
#include <stdint.h>

/* ---- GLSL and HLSL ---- */

/* What compile errors call the request's input, as in "<source>:12: ...". */
#define SHC_SOURCE_NAME "<source>"

/* Values of SHC_OPTION_SOURCE_RULES. */
typedef enum shc_source_rules {
    /* Vulkan's or, for a source that breaks them and for HLSL, the relaxed ones. */
    SHC_RULES_AUTO = 0,
    SHC_RULES_VULKAN = 1,
    /* Missing bindings and locations are assigned. */
    SHC_RULES_OPENGL = 2,
    /* Vulkan's, but loose uniforms are allowed and missing bindings and locations are assigned. */
    SHC_RULES_RELAXED = 3
} shc_source_rules;

typedef struct shc_define {
    const char *name;
    const char *value; /* NULL means empty */
} shc_define;

/* The answer to `#include "name"` or `#include <name>`. The daemon opens no file. */
typedef struct shc_include {
    const char *name; /* as the directive spells it */
    const void *text;
    size_t size;
    /* Both may stay 0 unless one name means different files in different places. Entries with the
     * same `file` are one file, whose text the first of them gives. An entry with an `includer`
     * answers only that file's directives, and does so before an entry without. */
    uint32_t file;
    uint32_t includer;
} shc_include;

/* ---- DXBC ---- */

typedef enum shc_register_type {
    SHC_REGISTER_SRV = 0,
    SHC_REGISTER_UAV = 1,
    SHC_REGISTER_CBV = 2,
    SHC_REGISTER_SAMPLER = 3,
    SHC_REGISTER_UAV_COUNTER = 4,
    /* A constant buffer that becomes push constants. */
    SHC_REGISTER_PUSH_CONSTANTS = 5,
    /* An SRV joined with a sampler. */
    SHC_REGISTER_COMBINED_SAMPLER = 6
} shc_register_type;

typedef enum shc_register_view {
    SHC_VIEW_ANY = 0,
    SHC_VIEW_BUFFER = 1,
    SHC_VIEW_IMAGE = 2
} shc_register_view;

/* Where a Direct3D register goes in the module. Of entries that match, the first counts. */
typedef struct shc_register {
    shc_stage stage;
    shc_register_type type;
    uint32_t space;
    uint32_t index;
    /* The entry matches only a resource of this kind. Constant buffers count as buffers, and
     * samplers as images. */
    shc_register_view view;
    uint32_t set;
    uint32_t binding;
    uint32_t count; /* 0 means 1 */
    /* Combined samplers. An index of SHC_NONE serves reads that take no sampler. */
    uint32_t sampler_space;
    uint32_t sampler_index;
    /* Push constants, in bytes. */
    uint32_t offset;
} shc_register;

/* One element of a stream-output declaration. */
typedef struct shc_feedback {
    const char *semantic;
    uint32_t semantic_index;
    uint32_t stream;
    uint32_t component;
    uint32_t component_count;
    uint32_t buffer;
} shc_feedback;

#endif
