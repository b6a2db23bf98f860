#include "cli/entries.h"

#include "common/json/json.h"

json_t *selection_from_flags(struct cli *cli)
{
    json_t *arguments = json_object();
    bool is_valid = filter_add(cli, arguments);
    const bool wants_all = flag_value(cli, "all") != nullptr;
    if (is_valid && cli->operand_count && (wants_all || json_object_size(arguments)))
        is_valid = usage_error(cli, "give either keys or %s", wants_all ? "--all" : "a filter");
    if (!is_valid) {
        json_decref(arguments);
        return nullptr;
    }
    /* With a filter, --all can only mean all that it matches. */
    if (wants_all && !json_object_size(arguments))
        json_object_set_new(arguments, "all", json_true());
    if (cli->operand_count)
        json_object_set_new(arguments, "keys", json_array());
    for (size_t i = 0; i < cli->operand_count; i++)
        json_array_append_new(json_object_get(arguments, "keys"), json_text(cli->operands[i]));
    return arguments;
}
