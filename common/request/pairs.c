#include "common/request/pairs.h"

#include <stdlib.h>

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    const uint64_t first = pair_key(a->major, a->minor);
    const uint64_t second = pair_key(b->major, b->minor);
    return (first > second) - (first < second);
}

uint32_t pairs_sort(struct buffer *pairs)
{
    struct pair *items = (struct pair *)pairs->data;
    const size_t count = pairs->size / sizeof *items;
    if (!count)
        return 0;
    qsort(items, count, sizeof *items, compare_pairs);
    uint32_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (compare_pairs(&items[last], &items[i]) == 0)
            items[last].value |= items[i].value;
        else
            items[++last] = items[i];
    }
    pairs->size = (last + 1) * sizeof *items;
    return last + 1;
}
