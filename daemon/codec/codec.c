#include "daemon/codec/codec.h"

#include "daemon/codec/transform.h"

#include <stdlib.h>
#define ZDICT_STATIC_LINKING_ONLY /* for the trainer that does not search for its parameters */
#define ZSTD_STATIC_LINKING_ONLY  /* for attaching a dictionary */
#include <zdict.h>
#include <zstd.h>

enum {
    FASTEST_LEVEL = -1,
    FAST_LEVEL = 1,
    /* Given a large dictionary, higher levels take several times the time and memory, for a
     * tenth. */
    DENSE_LEVEL = 8,
    LEAST_SAMPLES = 16,
    LEAST_DICTIONARY_BYTES = 4 * KIB,
    MOST_DICTIONARY_BYTES = MIB,
    MOST_BYTES_OF_A_SAMPLE = 256 * KIB,
    SEGMENT_BYTES = 4000 /* long, as shaders share whole functions */
};

struct codec_dictionary {
    ZSTD_DDict *decoding;
    ZSTD_CDict *encoding;
};

void codec_free(struct codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    *codec = (struct codec){};
}

/* Left to itself, zstd would copy the dictionary's megabytes of tables for each larger shader. */
static size_t compress_with(ZSTD_CCtx *compressor, const struct codec_dictionary *dictionary,
                            struct span plain, struct buffer *stored)
{
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_forceAttachDict, ZSTD_dictForceAttach);
    ZSTD_CCtx_refCDict(compressor, dictionary->encoding);
    return ZSTD_compress2(compressor, stored->data, stored->capacity, plain.data, plain.size);
}

static bool compress(struct codec *codec, int level, const struct codec_dictionary *dictionary,
                     struct span plain, struct buffer *stored)
{
    if (!codec->compressor)
        codec->compressor = ZSTD_createCCtx();
    stored->size = 0;
    stored->failed = false;
    if (!codec->compressor || !buffer_reserve(stored, ZSTD_compressBound(plain.size)))
        return false;
    const size_t size = dictionary
                            ? compress_with(codec->compressor, dictionary, plain, stored)
                            : ZSTD_compressCCtx(codec->compressor, stored->data, stored->capacity,
                                                plain.data, plain.size, level);
    if (ZSTD_isError(size))
        return false;
    stored->size = size;
    return true;
}

static enum codec_outcome decompress(struct codec *codec, const struct codec_dictionary *dictionary,
                                     struct span stored, uint8_t *plain, size_t size)
{
    if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx()))
        return CODEC_NO_MEMORY;
    const size_t got =
        ZSTD_decompress_usingDDict(codec->decompressor, plain, size, stored.data, stored.size,
                                   dictionary ? dictionary->decoding : nullptr);
    return got == size ? CODEC_OK : CODEC_DAMAGED;
}

/* For a frame whose plain size only it knows. */
static enum codec_outcome decompress_at_most(struct codec *codec,
                                             const struct codec_dictionary *dictionary,
                                             struct span stored, uint64_t most,
                                             struct buffer *plain)
{
    const uint64_t size = ZSTD_getFrameContentSize(stored.data, stored.size);
    if (size > most)
        return CODEC_DAMAGED;
    if (!buffer_extend(plain, (size_t)size))
        return CODEC_NO_MEMORY;
    return decompress(codec, dictionary, stored, plain->data, plain->size);
}

bool codec_encode_fast(struct codec *codec, struct span plain, struct buffer *stored)
{
    return compress(codec, FAST_LEVEL, nullptr, plain, stored);
}

bool codec_encode_fastest(struct codec *codec, struct span plain, struct buffer *stored)
{
    return compress(codec, FASTEST_LEVEL, nullptr, plain, stored);
}

enum codec_id codec_choose_dense(struct span plain)
{
    return transform_find_module(plain) ? CODEC_SPIRV : CODEC_DENSE;
}

bool codec_encode_dense(struct codec *codec, enum codec_id id,
                        const struct codec_dictionary *dictionary, struct span plain,
                        struct buffer *stored)
{
    if (id != CODEC_SPIRV)
        return compress(codec, DENSE_LEVEL, dictionary, plain, stored);
    struct buffer transformed = {};
    const bool ok = transform_encode(plain, &transformed) &&
                    compress(codec, DENSE_LEVEL, dictionary, buffer_span(&transformed), stored);
    buffer_free(&transformed);
    return ok;
}

enum codec_outcome codec_decode(struct codec *codec, enum codec_id id,
                                const struct codec_dictionary *dictionary, struct span stored,
                                uint8_t *plain, size_t size)
{
    if (id == CODEC_FAST || id == CODEC_DENSE)
        return decompress(codec, dictionary, stored, plain, size);
    if (id != CODEC_SPIRV)
        return CODEC_DAMAGED;
    struct buffer transformed = {};
    enum codec_outcome outcome =
        decompress_at_most(codec, dictionary, stored, transform_bound(size), &transformed);
    if (outcome == CODEC_OK)
        outcome = transform_decode(buffer_span(&transformed), plain, size);
    buffer_free(&transformed);
    return outcome;
}

static struct codec_dictionary *dictionary_new(struct span trained, bool for_encoding)
{
    struct codec_dictionary *dictionary = calloc(1, sizeof *dictionary);
    struct codec codec = {};
    struct buffer bytes = {};
    if (dictionary &&
        decompress_at_most(&codec, nullptr, trained, MOST_DICTIONARY_BYTES, &bytes) == CODEC_OK) {
        dictionary->decoding = ZSTD_createDDict(bytes.data, bytes.size);
        if (for_encoding)
            dictionary->encoding = ZSTD_createCDict(bytes.data, bytes.size, DENSE_LEVEL);
    }
    buffer_free(&bytes);
    codec_free(&codec);
    if (dictionary && dictionary->decoding && (dictionary->encoding || !for_encoding))
        return dictionary;
    codec_dictionary_free(dictionary);
    return nullptr;
}

struct codec_dictionary *codec_dictionary_new(struct span trained)
{
    return dictionary_new(trained, false);
}

struct codec_dictionary *codec_dictionary_new_for_encoding(struct span trained)
{
    return dictionary_new(trained, true);
}

void codec_dictionary_free(struct codec_dictionary *dictionary)
{
    if (!dictionary)
        return;
    ZSTD_freeDDict(dictionary->decoding);
    ZSTD_freeCDict(dictionary->encoding);
    free(dictionary);
}

void codec_samples_add(struct codec_samples by_codec[CODEC_COUNT], struct span plain)
{
    const enum codec_id id = codec_choose_dense(plain);
    struct codec_samples *samples = &by_codec[id];
    const size_t start = samples->bytes.size;
    if (plain.size == 0 || start >= CODEC_SAMPLE_BYTES)
        return;
    plain.size = MIN(plain.size, MOST_BYTES_OF_A_SAMPLE);
    if (id != CODEC_SPIRV)
        buffer_append(&samples->bytes, plain.data, plain.size);
    else if (!transform_encode(plain, &samples->bytes))
        samples->bytes.failed = true;
    const size_t size = samples->bytes.size - start;
    buffer_append(&samples->sizes, &size, sizeof size);
}

void codec_samples_free(struct codec_samples *samples)
{
    buffer_free(&samples->bytes);
    buffer_free(&samples->sizes);
}

bool codec_train(const struct codec_samples *samples, struct buffer *trained)
{
    const size_t count = samples->sizes.size / sizeof(size_t);
    const size_t capacity = MIN(samples->bytes.size / 6, MOST_DICTIONARY_BYTES);
    if (samples->bytes.failed || samples->sizes.failed || count < LEAST_SAMPLES ||
        capacity < LEAST_DICTIONARY_BYTES)
        return false;
    uint8_t *bytes = malloc(capacity);
    if (!bytes)
        return false;
    const ZDICT_fastCover_params_t parameters = {
        .k = (unsigned)MIN(capacity / 32, SEGMENT_BYTES),
        .d = 8,
        .f = 20,
        .accel = 4,
        .zParams.compressionLevel = DENSE_LEVEL,
    };
    const size_t size = ZDICT_trainFromBuffer_fastCover(bytes, capacity, samples->bytes.data,
                                                        (const size_t *)samples->sizes.data,
                                                        (unsigned)count, parameters);
    struct codec codec = {};
    const bool ok = !ZDICT_isError(size) &&
                    compress(&codec, DENSE_LEVEL, nullptr, span_of(bytes, size), trained);
    codec_free(&codec);
    free(bytes);
    return ok;
}
