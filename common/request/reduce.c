#include "common/request/reduce.h"

/* Shell's sort, since qsort may allocate. */
static void sort_entries(const struct shape *shape, const struct kept *kept)
{
    static const uint16_t gaps[] = {19930, 8858, 3937, 1750, 701, 301, 132, 57, 23, 10, 4, 1};
    const size_t width = shape->size / sizeof(uint32_t);
    for (size_t g = 0; g < ARRAY_SIZE(gaps); g++) {
        const size_t step = gaps[g] * width;
        for (size_t next = step; next < kept->count * width; next += width) {
            const uint64_t key = key_of(shape, &kept->words[next]);
            if (key_of(shape, &kept->words[next - step]) <= key)
                continue;
            uint32_t moved[MAX_ENTRY_WORDS];
            memcpy(moved, &kept->words[next], shape->size);
            size_t at = next;
            for (; at >= step && key_of(shape, &kept->words[at - step]) > key; at -= step)
                memcpy(&kept->words[at], &kept->words[at - step], shape->size);
            memcpy(&kept->words[at], moved, shape->size);
        }
    }
}

bool refuse_conflict(const struct rule *rule, const struct shape *shape, const uint32_t *entry)
{
    const struct list *list = &lists[shape->tag];
    const size_t first = shape->placed;
    if (!shape->placed && shape->key_words == 1)
        return error_set(rule->error, SHC_ERROR_INVALID, "%s has different entries for %s %u",
                         list->name, list->columns[0].name, entry[0]);
    return error_set(rule->error, SHC_ERROR_INVALID, "%s has different entries for %s %u, %s %u",
                     list->name, list->columns[first].name, entry[first],
                     list->columns[first + 1].name, entry[first + 1]);
}

bool sort_unique(const struct rule *rule, const struct shape *shape, struct kept *kept)
{
    sort_entries(shape, kept);
    const size_t width = shape->size / sizeof(uint32_t);
    size_t count = 1;
    for (size_t i = 1; i < kept->count; i++) {
        uint32_t *last = &kept->words[(count - 1) * width];
        const uint32_t *entry = &kept->words[i * width];
        if (key_of(shape, entry) != key_of(shape, last)) {
            memmove(last + width, entry, shape->size);
            count++;
        } else if (memcmp(entry, last, shape->size) != 0) {
            return refuse_conflict(rule, shape, entry);
        }
    }
    kept->count = count;
    return true;
}
