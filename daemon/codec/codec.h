/* How contents are compressed. A stored content carries its codec, the id of its dictionary (if it
 * has one), its plain size and a checksum of the plain bytes, which the store verifies. */
#ifndef DAEMON_CODEC_CODEC_H
#define DAEMON_CODEC_CODEC_H

#include "common/buffer.h"

/* The values are stored. */
enum codec_id {
    CODEC_FAST = 0,  /* zstd at a fast level: what compaction has yet to see */
    CODEC_DENSE = 1, /* zstd, with or without a dictionary */
    CODEC_SPIRV = 2  /* the SPIR-V transform and then zstd, with or without a dictionary */
};

#define CODEC_COUNT (CODEC_SPIRV + 1)

enum codec_outcome {
    CODEC_OK,
    CODEC_DAMAGED,
    CODEC_NO_MEMORY
};

/* Contexts that are dear to make, for one thread at a time. Zeroed means fresh. */
struct codec {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
};

/* Gives the memory back; the codec stays usable. */
void codec_free(struct codec *codec);

/* A dictionary made ready for use, which threads may share. */
struct codec_dictionary;

/* Takes what codec_train made, and keeps no pointer to it. NULL if it is damaged or without memory.
 */
struct codec_dictionary *codec_dictionary_new(struct span trained);
/* The same, but good for encoding too, which takes several times the memory. */
struct codec_dictionary *codec_dictionary_new_for_encoding(struct span trained);
void codec_dictionary_free(struct codec_dictionary *dictionary);

/* Replaces the contents of `stored` with `plain` as CODEC_FAST. False without memory. */
bool codec_encode_fast(struct codec *codec, struct span plain, struct buffer *stored);
/* The same, a fifth quicker both ways and a sixth larger: for what compaction will redo. */
bool codec_encode_fastest(struct codec *codec, struct span plain, struct buffer *stored);
/* CODEC_SPIRV for what holds a module, else CODEC_DENSE. */
enum codec_id codec_choose_dense(struct span plain);
/* As codec_encode_fast, for CODEC_DENSE or CODEC_SPIRV, several times slower. `dictionary` may be
 * NULL. */
bool codec_encode_dense(struct codec *codec, enum codec_id id,
                        const struct codec_dictionary *dictionary, struct span plain,
                        struct buffer *stored);

/* Fills exactly `size` bytes. Safe on any input, an unknown `id` included. `dictionary` is NULL for
 * a content without one. */
enum codec_outcome codec_decode(struct codec *codec, enum codec_id id,
                                const struct codec_dictionary *dictionary, struct span stored,
                                uint8_t *plain, size_t size);

/* What a dictionary is trained on. Zeroed means empty. */
struct codec_samples {
    struct buffer bytes;
    struct buffer sizes;
};

/* Samples past this for one codec add time and little else. Twice as much and some is worth
 * offering, as contents come in two kinds. */
#define CODEC_SAMPLE_BYTES ((size_t)8 << 20)
#define CODEC_OFFERED_BYTES (3 * CODEC_SAMPLE_BYTES)

/* Adds a content to the samples of the codec that it would get, unless those are enough. */
void codec_samples_add(struct codec_samples by_codec[CODEC_COUNT], struct span plain);
void codec_samples_free(struct codec_samples *samples);
/* Replaces the contents of `trained`. False for too few samples, or without memory. */
bool codec_train(const struct codec_samples *samples, struct buffer *trained);

#endif
