#include "daemon/codec/codec.h"

#include <stdlib.h>
#include <zstd.h>

enum {
    FAST_LEVEL = 1
};

struct codec_dictionary {
    ZSTD_DDict *digested;
};

void codec_free(struct codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    *codec = (struct codec){0};
}

struct codec_dictionary *codec_dictionary_new(struct span bytes)
{
    struct codec_dictionary *dictionary = malloc(sizeof *dictionary);
    if (dictionary && (dictionary->digested = ZSTD_createDDict(bytes.data, bytes.size)))
        return dictionary;
    free(dictionary);
    return NULL;
}

void codec_dictionary_free(struct codec_dictionary *dictionary)
{
    if (dictionary)
        ZSTD_freeDDict(dictionary->digested);
    free(dictionary);
}

bool codec_encode_fast(struct codec *codec, struct span plain, struct buffer *stored)
{
    if (!codec->compressor)
        codec->compressor = ZSTD_createCCtx();
    stored->size = 0;
    stored->failed = false;
    if (!codec->compressor || !buffer_reserve(stored, ZSTD_compressBound(plain.size)))
        return false;
    const size_t size = ZSTD_compressCCtx(codec->compressor, stored->data, stored->capacity,
                                          plain.data, plain.size, FAST_LEVEL);
    if (ZSTD_isError(size))
        return false;
    stored->size = size;
    return true;
}

enum codec_outcome codec_decode(struct codec *codec, enum codec_id id,
                                const struct codec_dictionary *dictionary, struct span stored,
                                uint8_t *plain, size_t size)
{
    if (id != CODEC_FAST && id != CODEC_DENSE)
        return CODEC_DAMAGED;
    if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx()))
        return CODEC_NO_MEMORY;
    const size_t got =
        ZSTD_decompress_usingDDict(codec->decompressor, plain, size, stored.data, stored.size,
                                   dictionary ? dictionary->digested : NULL);
    return got == size ? CODEC_OK : CODEC_DAMAGED;
}
