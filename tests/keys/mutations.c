/* Changes to a request. They are drawn from the field table, so a new field is covered at once. */
#include "tests/keys/direct.h"
#include "tests/keys/drafts.h"
#include "tests/support/suite.h"

#define ONE_OF(seed, ...)                                                                        \
    ((const uint32_t[]){__VA_ARGS__})[random_below(seed, sizeof(const uint32_t[]){__VA_ARGS__} / \
                                                             sizeof(uint32_t))]

struct entry {
    alignas(uint64_t) uint8_t bytes[sizeof(shc_sampler)];
};

void draft_link(struct draft *draft)
{
    for (enum tag tag = TAG_REQUEST + 1; tag < TAG_COUNT; tag++) {
        const size_t count = draft->lists[tag].size / lists[tag].entry_size;
        uint8_t *request = (uint8_t *)&draft->request;
        memcpy(request + lists[tag].entries_at, &draft->lists[tag].data, sizeof(void *));
        memcpy(request + lists[tag].count_at, &count, sizeof count);
    }
}

void draft_add(struct draft *draft, enum tag tag, const void *entry)
{
    buffer_append(&draft->lists[tag], entry, lists[tag].entry_size);
    draft_link(draft);
}

void draft_set_option(struct draft *draft, shc_option_id id, uint32_t value)
{
    draft_add(draft, TAG_OPTIONS, &(shc_option){id, value});
}

void draft_copy(struct draft *draft, const struct draft *original)
{
    draft->request = original->request;
    for (enum tag tag = 0; tag < TAG_COUNT; tag++) {
        draft->lists[tag].size = 0;
        buffer_append(&draft->lists[tag], original->lists[tag].data, original->lists[tag].size);
    }
    draft_link(draft);
}

void draft_free(struct draft *draft)
{
    for (enum tag tag = 0; tag < TAG_COUNT; tag++)
        buffer_free(&draft->lists[tag]);
}

static uint32_t draw_word(enum field_type_id type, const struct subject *subject, uint64_t *seed)
{
    const struct field_type *range = &field_types[type];
    switch (type) {
    case TYPE_STAGE:
        return ONE_OF(seed, subject->entry->stage, subject->entry->stage, SHC_STAGE_ANY,
                      random_below(seed, range->max + 1));
    case TYPE_SET:
        return random_below(seed, 6) ? random_below(seed, 3)
                                     : ONE_OF(seed, 8, 9, ~0U, ~1U, ~2U, ~3U, ~4U, ~5U);
    case TYPE_BINDING:
        return random_below(seed, 6) ? random_below(seed, 6)
                                     : ONE_OF(seed, 32, 40, ~0U, ~1U, ~2U, ~3U, ~4U);
    case TYPE_BUILTIN:
        return ONE_OF(seed, 0, 0, 0, 0, 1, 2, 4, 5, 12, 13);
    case TYPE_EDIT:
        return ONE_OF(seed, SHC_EDIT_MASK_LOCATION, SHC_EDIT_MASK_BUILTIN, SHC_EDIT_RENAME_INPUT);
    case TYPE_VERSION:
        return ONE_OF(seed, 10100, 10200, 20000, 20100, 20200, 20400, 30000, 30100);
    case TYPE_SHADER_MODEL:
        return ONE_OF(seed, 30, 40, 50, 51, 60, 62);
    case TYPE_REAL:
        return ONE_OF(seed, 0, 0x3f000000, 0x41200000);
    case TYPE_MASK:
        return ONE_OF(seed, UINT32_MAX, ~(1U << random_below(seed, 6)), random_below(seed, 16));
    case TYPE_NUMBER:
        return random_below(seed, ONE_OF(seed, 3, 10, 36));
    default:
        return range->min + random_below(seed, range->max - range->min + 1);
    }
}

static void change_option(struct draft *draft, const struct subject *subject, uint64_t *seed)
{
    const shc_option_id id = 1 + random_below(seed, OPTION_LIMIT - 1);
    if (!direct_has_option(id))
        return;
    uint32_t value = draw_word(option_rules[id].type, subject, seed);
    if (id == SHC_OPTION_VERSION)
        value = ONE_OF(seed, 310, 320, 330, 430, 460);
    else if (option_rules[id].fallback != UNSET && !random_below(seed, 5))
        value = option_rules[id].fallback;
    else if (option_rules[id].type == TYPE_BOOL)
        value = request_option(&draft->request, id) != 1;
    draft_set_option(draft, id, value);
}

static void change_column(const struct column *column, uint8_t *entry,
                          const struct subject *subject, uint64_t *seed)
{
    static const char *const texts[] = {"POSITION", "NORMAL", "COLOR1"};
    if (column_kind(column) == FIELD_TEXT) {
        memcpy(entry + column->offset, &texts[random_below(seed, ARRAY_SIZE(texts))],
               sizeof *texts);
    } else {
        const uint32_t word = draw_word(column->type, subject, seed);
        memcpy(entry + column->offset, &word, sizeof word);
    }
}

/* Half of the new entries that name a descriptor name one of the shader's. */
static void add_entry(struct draft *draft, enum tag tag, const struct subject *subject,
                      uint64_t *seed)
{
    const struct list *list = &lists[tag];
    struct entry entry = {};
    for (size_t i = 0; i < list->column_count; i++)
        change_column(&list->columns[i], entry.bytes, subject, seed);
    const shc_range resources = subject->entry->resources;
    if (list->columns[0].type == TYPE_STAGE && resources.count && random_below(seed, 2)) {
        const shc_resource_info *row =
            &subject->reflection.resources[resources.first + random_below(seed, resources.count)];
        memcpy(entry.bytes + list->columns[1].offset, &row->set, sizeof row->set);
        memcpy(entry.bytes + list->columns[2].offset, &row->binding, sizeof row->binding);
    } else if (list->columns[0].type == TYPE_STAGE && !random_below(seed, 3)) {
        /* SPIRV-Cross finds set 0, binding 0 for whatever has no decorations. */
        memset(entry.bytes + list->columns[1].offset, 0, 2 * sizeof(uint32_t));
    }
    draft_add(draft, tag, entry.bytes);
}

static void shuffle(uint8_t *entries, uint32_t count, size_t size, uint64_t *seed)
{
    for (; count > 1; count--) {
        struct entry moved;
        uint8_t *other = entries + random_below(seed, count) * size;
        memcpy(moved.bytes, other, size);
        memmove(other, entries + (count - 1) * size, size);
        memcpy(entries + (count - 1) * size, moved.bytes, size);
    }
}

static void change_list(struct draft *draft, enum tag tag, const struct subject *subject,
                        uint64_t *seed)
{
    const struct list *list = &lists[tag];
    struct buffer *entries = &draft->lists[tag];
    const uint32_t count = (uint32_t)(entries->size / list->entry_size);
    const uint32_t change = random_below(seed, 16);
    if (!count || change < 4) {
        add_entry(draft, tag, subject, seed);
        return;
    }
    uint8_t *chosen = entries->data + random_below(seed, count) * list->entry_size;
    if (change < 11) {
        change_column(&list->columns[random_below(seed, list->column_count)], chosen, subject,
                      seed);
    } else if (change < 13) {
        entries->size -= list->entry_size;
        memmove(chosen, chosen + list->entry_size,
                (size_t)(entries->data + entries->size - chosen));
    } else if (change == 13) {
        struct entry twin;
        memcpy(twin.bytes, chosen, list->entry_size);
        draft_add(draft, tag, twin.bytes);
    } else if (change == 14) {
        shuffle(entries->data, count, list->entry_size, seed);
    } else {
        entries->size = 0;
    }
    draft_link(draft);
}

void draft_mutate(struct draft *draft, const struct subject *subject, uint64_t *seed)
{
    shc_request *request = &draft->request;
    const uint32_t change = random_below(seed, 32);
    const enum tag tag = TAG_OPTIONS + 1 + random_below(seed, TAG_COUNT - TAG_OPTIONS - 1);
    if (change == 0 && subject->reflection.entry_point_count == 1)
        request->stage = SHC_STAGE_ANY;
    else if (change == 1 && subject->reflection.entry_point_count == 1)
        request->entry_point = nullptr;
    else if (change < 12)
        change_option(draft, subject, seed);
    else if (change < 18)
        change_list(draft, request->target == SHC_TARGET_MSL ? TAG_BINDINGS : TAG_REMAPS, subject,
                    seed);
    /* Values for constants would turn a pass on, and front ends' lists have tests of their own. */
    else if (tag != TAG_SPEC_VALUES && lists[tag].scope & FOR_TEXT)
        change_list(draft, tag, subject, seed);
}
