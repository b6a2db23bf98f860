#include "daemon/pack/layers.h"

#include "common/json/json.h"
#include "common/request/summary.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

struct place {
    shc_hash key;
    enum entry_kind kind;
    uint32_t layer;
    uint32_t content;
    uint32_t cost_us;
};

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;
    const int by_key = memcmp(&a->key, &b->key, sizeof a->key);
    return by_key ? by_key : (a->layer > b->layer) - (a->layer < b->layer);
}

static void index_layer(struct layers *layers, uint32_t number, shc_hash identity)
{
    struct layer *layer = layer_at(layers, number);
    for (uint32_t i = 0; i < layer->pack->trailer.entry_count; i++) {
        const struct pack_entry_row *row = &layer->pack->entries[i];
        if (!pack_row_is_usable(row, identity)) {
            layer->requests += row->kind == ENTRY_RESULT;
            continue;
        }
        layer->usable++;
        const struct place place = {row->key, row->kind, number, row->parts[PART_PAYLOAD],
                                    row->cost_us};
        buffer_append(&layers->places, &place, sizeof place);
        if (row->kind != ENTRY_RESULT || !row->parts[PART_SUMMARY])
            continue;
        const shc_hash input = layer->pack->contents[row->parts[PART_INPUT] - 1].hash;
        const struct place summary = {summary_key(identity, input, row->language), ENTRY_SUMMARY,
                                      number, row->parts[PART_SUMMARY], 0};
        buffer_append(&layers->places, &summary, sizeof summary);
    }
}

static bool add_layer(struct layers *layers, const char *path, shc_hash identity)
{
    const uint32_t number = (uint32_t)count_layers(layers);
    struct layer *layer = buffer_extend(&layers->all, sizeof *layer);
    if (!layer)
        return false;
    *layer = (struct layer){.path = strdup(path)};
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        error_set_errno(&layer->problem, SHC_ERROR_STORAGE, "cannot open the pack");
    } else {
        layer->pack = pack_open(file, nullptr, &layer->problem);
        close(file);
    }
    if (layer->pack)
        index_layer(layers, number, identity);
    else
        fprintf(stderr, "shadercached: %s: %s\n", path, layer->problem.message);
    return layer->path != nullptr;
}

static int is_pack_name(const struct dirent *file)
{
    const char *extension = strrchr(file->d_name, '.');
    return file->d_name[0] != '.' && extension && strcasecmp(extension, ".pack") == 0;
}

static bool add_path(struct layers *layers, const char *path, shc_hash identity)
{
    struct dirent **files;
    const int count = scandir(path, &files, is_pack_name, alphasort);
    if (count < 0)
        return add_layer(layers, path, identity);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        struct buffer name = {};
        buffer_printf(&name, "%s/%s", path, files[i]->d_name);
        ok = ok && !name.failed && add_layer(layers, (const char *)name.data, identity);
        buffer_free(&name);
        free(files[i]);
    }
    free((void *)files);
    return ok;
}

bool layers_open(struct layers *layers, const char *paths, shc_hash identity)
{
    bool ok = true;
    while (ok && paths && *(paths += strspn(paths, ":"))) {
        const size_t length = strcspn(paths, ":");
        char *path = strndup(paths, length);
        ok = path && add_path(layers, path, identity);
        free(path);
        paths += length;
    }
    if (layers->places.size)
        qsort(layers->places.data, layers->places.size / sizeof(struct place), sizeof(struct place),
              compare_places);
    return ok && !layers->places.failed;
}

void layers_close(struct layers *layers)
{
    for (size_t i = 0; i < count_layers(layers); i++) {
        pack_close(layer_at(layers, i)->pack);
        free(layer_at(layers, i)->path);
    }
    buffer_free(&layers->all);
    buffer_free(&layers->places);
}

/* The place at this index, if there is one and it has the key. */
static const struct place *place_with(const struct layers *layers, size_t index, shc_hash key)
{
    const struct place *places = (const struct place *)layers->places.data;
    return index < layers->places.size / sizeof *places && hash_equal(places[index].key, key)
               ? &places[index]
               : nullptr;
}

static size_t first_index(const struct layers *layers, shc_hash key)
{
    const struct place *places = (const struct place *)layers->places.data;
    size_t low = 0;
    for (size_t high = layers->places.size / sizeof *places; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (memcmp(&places[middle].key, &key, sizeof key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool layers_hold(const struct layers *layers, shc_hash key)
{
    return place_with(layers, first_index(layers, key), key) != nullptr;
}

bool layers_find(const struct layers *layers, struct codec *codec, enum entry_kind kind,
                 shc_hash key, struct entry *found)
{
    const struct place *place;
    for (size_t i = first_index(layers, key); (place = place_with(layers, i, key)); i++) {
        if (place->kind != kind)
            continue;
        struct layer *layer = layer_at(layers, place->layer);
        struct error error;
        struct bytes *payload = pack_read_content(layer->pack, codec, place->content, &error);
        if (payload) {
            *found = (struct entry){
                .kind = kind, .key = key, .payload = payload, .cost_us = place->cost_us};
            return true;
        }
        layer->damaged_reads += error.status == SHC_ERROR_STORAGE;
    }
    return false;
}

json_t *layers_report(const struct layers *layers)
{
    json_t *report = json_array();
    for (size_t i = 0; i < count_layers(layers); i++) {
        const struct layer *layer = layer_at(layers, i);
        json_array_append_new(
            report, json_pack("{so sI sI sI so*}", "file", json_text(layer->path), "entries",
                              (json_int_t)layer->usable, "requests", (json_int_t)layer->requests,
                              "damaged_reads", (json_int_t)layer->damaged_reads, "error",
                              layer->pack ? nullptr : json_text(layer->problem.message)));
    }
    return report;
}
