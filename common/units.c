#include "common/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool parse_size(const char *text, uint64_t *bytes, struct error *error)
{
    static const char units[] = "KMGT";
    char *end;
    double value = strtod(text, &end);
    const bool is_number = end != text && text + strspn(text, "0123456789.") == end;
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : nullptr;
    if (unit) {
        value *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        end += strcasecmp(end + 1, "iB") == 0 ? 2 : 1;
    }
    if (!is_number || (*end && strcasecmp(end, "B") != 0) || value > (double)(UINT64_C(1) << 60))
        return error_set(error, SHC_ERROR_INVALID, "'%s' is not a size such as 4096, 512K or 2G",
                         text);
    *bytes = (uint64_t)value;
    return true;
}

bool parse_bool(const char *text, uint32_t *value)
{
    static const char *const words[] = {"false", "true", "0", "1", "off", "on", "no", "yes"};
    for (uint32_t i = 0; i < ARRAY_SIZE(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}
