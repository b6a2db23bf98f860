#include "cli/cli.h"
#include "cli/request.h"
#include "cli/text.h"

/* clang-format off */
const struct flag filter_flags[] = {
    {.name = "kind", .value = "KIND", .help = "only entries of this kind", .choices = "result, blob"},
    {.name = "target", .value = "TARGET", .help = "only results for this target", .choices = TARGET_CHOICES ", reflection"},
    {.name = "stage", .value = "STAGE", .help = "only results for this stage"},
    {.name = "older-than", .value = "AGE", .help = "only entries unused for this long, such as 12h or 30d"},
    {.name = "newer-than", .value = "AGE", .help = "only entries used within this time"},
    {.name = "pinned", .help = "only pinned entries"},
    {}
};
/* clang-format on */

static bool add_age(struct cli *cli, json_t *arguments, const char *flag, const char *name)
{
    double seconds = -1;
    if (!flag_duration(cli, flag, &seconds))
        return false;
    /* Some mean seconds by it, and some days. */
    const char *text = flag_value(cli, flag);
    if (seconds > 0 && !strpbrk(text, "smhdw"))
        return usage_error(cli, "--%s: give a unit, as in %ss or %sd", flag, text, text);
    if (seconds >= 0)
        json_object_set_new(arguments, name, json_real(seconds));
    return true;
}

bool filter_add(struct cli *cli, json_t *arguments)
{
    static const char *const names[] = {"application", "kind", "target", "stage"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (!flag_is_single(cli, names[i]))
            return false;
        if (flag_value(cli, names[i]))
            json_object_set_new(arguments, names[i], json_text(flag_value(cli, names[i])));
    }
    if (flag_value(cli, "pinned"))
        json_object_set_new(arguments, "pinned", json_true());
    uint32_t stage;
    return flag_name(cli, "stage", NAMES_STAGE, &stage) &&
           add_age(cli, arguments, "older-than", "older_than") &&
           add_age(cli, arguments, "newer-than", "newer_than");
}
