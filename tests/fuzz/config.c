/* What people write: the daemon's config file, a remote's URL, and a request as JSON or flags. */
#include "common/json/json.h"
#include "daemon/remote/address.h"
#include "daemon/settings.h"
#include "tests/fuzz/targets.h"

#include <stdlib.h>

static bool read_settings(const char *text)
{
    struct settings settings = {};
    struct error error = {};
    const bool accepted = settings_parse_config(text, &settings, &error);
    PROMISE(accepted || error.message[0]);
    settings_free(&settings);
    return accepted;
}

static bool read_address(const char *text)
{
    struct remote_address address;
    struct error error;
    if (!remote_address_parse(text, &address, &error))
        return false;
    PROMISE(strnlen(address.host, sizeof address.host) < sizeof address.host);
    PROMISE(strnlen(address.user, sizeof address.user) < sizeof address.user);
    PROMISE(strnlen(address.password, sizeof address.password) < sizeof address.password);
    PROMISE(address.local.sun_path[0] || (address.host[0] && address.port <= UINT16_MAX));
    return true;
}

/* What is printed of a request reads back, and then prints the same. */
static void check_printing(const shc_request *request)
{
    struct parsed_request again;
    struct error error;
    json_t *printed = request_to_json(request);
    PROMISE(printed);
    PROMISE_THAT(request_from_json(printed, &again, &error), error.message);
    json_t *reprinted = request_to_json(&again.decoded.request);
    PROMISE(json_equal(printed, reprinted));
    json_decref(reprinted);
    json_decref(printed);
    parsed_request_free(&again);
}

static bool read_request(struct span input, const char *text)
{
    struct error error;
    json_t *config = config_parse(input, &error);
    bool accepted = config != nullptr;
    if (!config) {
        config = json_object();
        accepted = config_set_option(config, text, &error) || config_set_spec(config, text, &error);
    }
    struct parsed_request parsed = {};
    accepted = accepted && request_from_json(config, &parsed, &error);
    json_decref(config);
    if (accepted)
        check_printing(&parsed.decoded.request);
    parsed_request_free(&parsed);
    return accepted;
}

bool fuzz_config(struct span input)
{
    char *text = strndup(input.size ? (const char *)input.data : "", input.size);
    PROMISE(text);
    const bool accepted = read_request(input, text) || read_address(text) || read_settings(text);
    free(text);
    return accepted;
}
