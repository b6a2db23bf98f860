#include "common/json/values.h"
#include "common/stage_extensions.h"

#include <ctype.h>

/* Longer names are compared by their start. */
#define COMPARED_LETTERS 64

static const struct {
    enum field_type_id type;
    const char *noun;
} kinds[] = {
    [NAMES_LANGUAGE] = {TYPE_LANGUAGE, "language"},
    [NAMES_TARGET] = {TYPE_TARGET, "target"},
    [NAMES_STAGE] = {TYPE_STAGE, "stage"},
    [NAMES_VALIDATION] = {TYPE_VALIDATION, "validation"},
    [NAMES_PASS] = {TYPE_PASSES, "pass"},
    [NAMES_SERVED] = {TYPE_SERVED, "tier"},
};

#define ROW(text, stage) [stage] = (text),
static const char *const short_stages[] = {STAGE_EXTENSIONS(ROW)};
#undef ROW

struct letters {
    size_t count;
    char text[COMPARED_LETTERS + 1];
};

static struct letters letters_of(const char *name)
{
    struct letters letters = {};
    for (; *name && letters.count < COMPARED_LETTERS; name++)
        if (*name != '-' && *name != '_')
            letters.text[letters.count++] = (char)tolower((unsigned char)*name);
    return letters;
}

bool names_equal(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a == '-' || *a == '_')
            a++;
        while (*b == '-' || *b == '_')
            b++;
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

static size_t edit_distance(const struct letters *a, const struct letters *b)
{
    size_t row[COMPARED_LETTERS + 1];
    for (size_t j = 0; j < ARRAY_SIZE(row); j++)
        row[j] = j;
    for (size_t i = 0; i < a->count; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b->count; j++) {
            const size_t replaced = diagonal + (a->text[i] != b->text[j]);
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], row[j + 1]) + 1);
        }
    }
    return row[b->count];
}

const char *name_nearest(const char *name, const char *const *names)
{
    const struct letters wanted = letters_of(name);
    const char *nearest = "";
    size_t least = SIZE_MAX;
    for (; *names; names++) {
        const struct letters candidate = letters_of(*names);
        size_t distance = 4 * edit_distance(&wanted, &candidate);
        /* Leaving a part out is a likelier slip than mistyping as many letters. */
        if (wanted.count > 2 && strstr(candidate.text, wanted.text))
            distance /= 4;
        if (candidate.count && distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

bool name_find(const char *name, const char *const *names, const char *noun, uint32_t *index,
               struct error *error)
{
    for (uint32_t i = 0; names[i]; i++) {
        if (*names[i] && names_equal(name, names[i])) {
            *index = i;
            return true;
        }
    }
    return error_set(error, SHC_ERROR_INVALID, "unknown %s \"%.200s\"; did you mean \"%s\"?", noun,
                     name, name_nearest(name, names));
}

bool type_name_find(enum field_type_id type, const char *name, const char *noun, uint32_t *index,
                    struct error *error)
{
    for (uint32_t i = 1; type == TYPE_STAGE && i < ARRAY_SIZE(short_stages); i++) {
        if (names_equal(name, short_stages[i])) {
            *index = i;
            return true;
        }
    }
    return name_find(name, field_types[type].names, noun, index, error);
}

const char *name_of(enum name_kind kind, uint32_t value)
{
    if (kind != NAMES_PASS)
        return field_enum_name(kinds[kind].type, value);
    const bool known = __builtin_popcount(value) == 1 && value <= SHC_PASS_ALL;
    return known ? field_types[TYPE_PASSES].names[__builtin_ctz(value)] : "unknown";
}

bool name_parse(enum name_kind kind, const char *name, uint32_t *value, struct error *error)
{
    uint32_t index = 0;
    if (!type_name_find(kinds[kind].type, name, kinds[kind].noun, &index, error))
        return false;
    *value = kind == NAMES_PASS ? 1U << index : index;
    return true;
}
