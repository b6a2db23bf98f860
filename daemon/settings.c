#include "daemon/settings.h"

#include "common/bounds.h"
#include "common/json/json.h"
#include "common/location.h"
#include "common/units.h"
#include "daemon/remote/address.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <ini.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#define MAX_CONFIG_BYTES (64 * KIB)
#define MAX_LINE_BYTES 8192

enum setting_kind {
    SETTING_TEXT,
    SETTING_SIZE,
    SETTING_NUMBER,
    SETTING_SWITCH,
    SETTING_URL /* text that may hold a password */
};

struct setting {
    const char *name; /* also SHADERCACHE_NAME, and --name with hyphens */
    size_t offset;
    enum setting_kind kind;
    const char *initial;
    uint64_t least;
    uint64_t most;
    const char *help;
};

#define FIELD(name) #name, offsetof(struct settings, name)
#define UNBOUNDED (UINT64_C(1) << 60)

static const struct setting table[] = {
    {FIELD(socket), SETTING_TEXT, nullptr, 0, 0,
     "the socket's path; by default in the data folder"},
    {FIELD(max_size), SETTING_SIZE, "2G", MIB, UNBOUNDED, "the cap on the data folder"},
    {FIELD(memory_size), SETTING_SIZE, "256M", 256 * KIB, UNBOUNDED, "the cap on shared memory"},
    {FIELD(max_input_size), SETTING_SIZE, "64M", 1, LIMIT_INPUT_BYTES,
     "the largest module or source"},
    {FIELD(max_blob_size), SETTING_SIZE, "256M", 1, LIMIT_BLOB_BYTES, "the largest blob"},
    {FIELD(worker_memory), SETTING_SIZE, "2G", 16 * MIB, UNBOUNDED, "memory for one conversion"},
    {FIELD(workers), SETTING_NUMBER, "0", 0, 256, "conversions at once; 0 is one for each core"},
    {FIELD(cpu_ms), SETTING_NUMBER, "10000", 1, 3600000,
     "CPU time for one conversion, and again for each MiB of its input"},
    {FIELD(idle_seconds), SETTING_NUMBER, "1800", 0, UINT32_MAX,
     "how long a daemon started on demand outlives its clients; 0 is for ever"},
    {FIELD(compact_seconds), SETTING_NUMBER, "60", 0, UINT32_MAX,
     "how long the store must be quiet before it is compacted; 0 is never"},
    {FIELD(packs), SETTING_TEXT, nullptr, 0, 0,
     "read-only packs, or folders of them, to serve from; separated by colons"},
    {FIELD(remote), SETTING_URL, nullptr, 0, 0,
     "a Redis server to share results through: redis://HOST:PORT, redis+unix:///PATH or off"},
    {FIELD(remote_password_file), SETTING_TEXT, nullptr, 0, 0, "a file with the remote's password"},
    {FIELD(remote_read_only), SETTING_SWITCH, "no", 0, 1, "never write to the remote"},
    {FIELD(remote_timeout_ms), SETTING_NUMBER, "250", 1, 60000,
     "how long the remote may be silent before it is skipped"},
    {FIELD(remote_expiry_seconds), SETTING_NUMBER, "2592000", 1, INT32_MAX,
     "how long the remote keeps an entry"},
};

#define SETTING_COUNT ARRAY_SIZE(table)

struct spelling {
    char text[48];
};

static struct spelling respell(const char *name, char from, char to, int (*change_case)(int))
{
    struct spelling spelling = {};
    for (size_t i = 0; name[i] && i + 1 < sizeof spelling.text; i++)
        spelling.text[i] = (char)(name[i] == from ? to : change_case((unsigned char)name[i]));
    return spelling;
}

static bool parse_number(const char *text, uint64_t *value, struct error *error)
{
    char *end;
    *value = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end) ||
           error_set(error, SHC_ERROR_INVALID, "'%s' is not a whole number", text);
}

static bool parse_switch(const char *text, uint64_t *value, struct error *error)
{
    uint32_t is_on;
    if (!parse_bool(text, &is_on))
        return error_set(error, SHC_ERROR_INVALID, "'%s' is neither yes nor no", text);
    *value = is_on;
    return true;
}

static bool is_text(const struct setting *setting)
{
    return setting->kind == SETTING_TEXT || setting->kind == SETTING_URL;
}

static bool holds_password(const struct setting *setting, const char *text)
{
    struct remote_address address;
    struct error ignored;
    return setting->kind == SETTING_URL && remote_address_parse(text, &address, &ignored) &&
           address.password[0];
}

static char **text_field(struct settings *settings, const struct setting *setting)
{
    return (char **)((char *)settings + setting->offset);
}

static bool apply(struct settings *settings, const struct setting *setting, const char *text,
                  struct error *error)
{
    if (setting->kind == SETTING_URL) {
        struct remote_address address;
        if (strcasecmp(text, "off") == 0)
            text = "";
        if (*text && !remote_address_parse(text, &address, error))
            return false;
    }
    if (is_text(setting)) {
        char **field = text_field(settings, setting);
        free(*field);
        *field = *text ? strdup(text) : nullptr;
        return *field || !*text || error_out_of_memory(error);
    }
    uint64_t value = 0;
    if (!(setting->kind == SETTING_SIZE     ? parse_size
          : setting->kind == SETTING_SWITCH ? parse_switch
                                            : parse_number)(text, &value, error))
        return false;
    if (value < setting->least || value > setting->most)
        return error_set(error, SHC_ERROR_INVALID, "%s is %s than the limit of %" PRIu64, text,
                         value < setting->least ? "less" : "more",
                         value < setting->least ? setting->least : setting->most);
    memcpy((char *)settings + setting->offset, &value, sizeof value);
    return true;
}

struct config_reading {
    struct settings *settings;
    struct error *error;
    bool has_failed;
};

static bool apply_by_name(struct settings *settings, const char *name, const char *value,
                          struct error *error)
{
    const struct spelling wanted = respell(name, '-', '_', tolower);
    const char *names[SETTING_COUNT + 1] = {};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        names[i] = table[i].name;
        if (strcmp(wanted.text, names[i]) == 0)
            return apply(settings, &table[i], value, error) || error_prefix(error, "%s", names[i]);
    }
    return error_set(error, SHC_ERROR_INVALID, "unknown setting '%s'; did you mean '%s'?", name,
                     name_nearest(wanted.text, names));
}

static int on_config_line(void *user, const char *, const char *name, const char *value)
{
    struct config_reading *reading = user;
    if (!reading->has_failed)
        reading->has_failed = !apply_by_name(reading->settings, name, value, reading->error);
    return !reading->has_failed;
}

bool settings_parse_config(const char *text, struct settings *settings, struct error *error)
{
    ini_allow_multiline = false;
    ini_max_line = MAX_LINE_BYTES;
    ini_inline_comment_prefixes = ";#";
    ini_stop_on_first_error = true;
    struct config_reading reading = {settings, error, false};
    const int line = ini_parse_string(text, on_config_line, &reading);
    if (line && !reading.has_failed)
        error_set(error, SHC_ERROR_INVALID, "expected NAME = VALUE");
    return line == 0 || error_prefix(error, "line %d", line);
}

static bool read_config(const char *path, bool must_exist, struct settings *settings,
                        struct error *error)
{
    static char text[MAX_CONFIG_BYTES + 1];
    FILE *file = fopen(path, "rb");
    if (!file)
        return !must_exist || error_set_errno(error, SHC_ERROR_INVALID, "%s", path);
    const size_t size = fread(text, 1, MAX_CONFIG_BYTES, file);
    const bool is_read = !ferror(file) || error_set_errno(error, SHC_ERROR_INVALID, "%s", path);
    fclose(file);
    if (!is_read)
        return false;
    text[size] = '\0';
    if (size == MAX_CONFIG_BYTES || strlen(text) != size)
        return error_set(error, SHC_ERROR_INVALID, "%s: not UTF-8 text of less than 64 KiB", path);
    return settings_parse_config(text, settings, error) || error_prefix(error, "%s", path);
}

static bool load_config(const char *given, struct settings *settings, struct error *error)
{
    if (!given)
        given = environment_value("SHADERCACHE_CONFIG");
    if (given)
        return read_config(given, true, settings, error);
    const char *folder = environment_value("XDG_CONFIG_HOME");
    const char *home = environment_value("HOME");
    char path[PATH_MAX];
    if (!folder && !home)
        return true;
    snprintf(path, sizeof path, "%s%s/shadercache/config", folder ? folder : home,
             folder ? "" : "/.config");
    return read_config(path, false, settings, error);
}

static void print_help(void)
{
    puts("Usage: shadercached [OPTION]...\n"
         "Serves the shader cache of one data folder. The library starts it on demand.\n\n"
         "  --dir DIR\n      the data folder (default: $SHADERCACHE_DIR, else "
         "$XDG_CACHE_HOME/shadercache)\n"
         "  --config FILE\n      the config file (default: $SHADERCACHE_CONFIG, else "
         "$XDG_CONFIG_HOME/shadercache/config)\n"
         "  --detach\n      go into the background once listening\n"
         "  --help, --version\n\n"
         "A flag such as --max-size overrides the variable SHADERCACHE_MAX_SIZE, which overrides\n"
         "the config file's max_size:\n");
    static const char *const placeholders[] = {"TEXT", "SIZE", "N", "yes|no", "URL"};
    for (const struct setting *setting = table; setting < table + SETTING_COUNT; setting++) {
        printf("  --%s %s\n      %s", respell(setting->name, '_', '-', tolower).text,
               placeholders[setting->kind], setting->help);
        if (setting->initial)
            printf(" (default: %s)", setting->initial);
        putchar('\n');
    }
}

struct flags {
    const char *config;
    const char *values[SETTING_COUNT];
};

static enum invocation read_flags(int argc, char **argv, struct flags *flags,
                                  struct settings *settings, struct error *error)
{
    struct spelling names[SETTING_COUNT];
    struct option options[SETTING_COUNT + 6] = {
        [SETTING_COUNT] = {"dir", required_argument, nullptr, 'd'},
        {"config", required_argument, nullptr, 'c'},
        {"detach", no_argument, nullptr, 'D'},
        {"help", no_argument, nullptr, 'h'},
        {"version", no_argument, nullptr, 'V'},
    };
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        names[i] = respell(table[i].name, '_', '-', tolower);
        options[i] = (struct option){names[i].text, required_argument, nullptr, UCHAR_MAX + (int)i};
    }
    for (int option; (option = getopt_long(argc, argv, ":hV", options, nullptr)) != -1;) {
        if (option >= UCHAR_MAX) {
            flags->values[option - UCHAR_MAX] = optarg;
        } else if (option == 'd') {
            settings->directory = *optarg ? optarg : nullptr;
        } else if (option == 'c') {
            flags->config = optarg;
        } else if (option == 'D') {
            settings->detach = true;
        } else if (option == 'h') {
            print_help();
            return INVOCATION_ANSWERED;
        } else if (option == 'V') {
            puts("shadercached " PACKAGE_VERSION);
            return INVOCATION_ANSWERED;
        } else {
            error_set(error, SHC_ERROR_INVALID, "%s '%s'; see --help",
                      option == ':' ? "no value for" : "unknown option", argv[optind - 1]);
            return INVOCATION_WRONG;
        }
    }
    if (optind == argc)
        return INVOCATION_RUN;
    error_set(error, SHC_ERROR_INVALID, "unexpected argument '%s'; see --help", argv[optind]);
    return INVOCATION_WRONG;
}

static bool apply_overrides(struct settings *settings, const struct setting *setting,
                            const char *flag, struct error *error)
{
    if (flag && holds_password(setting, flag))
        return error_set(error, SHC_ERROR_INVALID,
                         "any user can list a command line; give the password by "
                         "--remote-password-file or the config file");
    if (flag)
        return apply(settings, setting, flag, error) ||
               error_prefix(error, "--%s", respell(setting->name, '_', '-', tolower).text);
    char variable[64];
    snprintf(variable, sizeof variable, "SHADERCACHE_%s",
             respell(setting->name, '_', '_', toupper).text);
    const char *value = environment_value(variable);
    if (!value)
        return true;
    if (!apply(settings, setting, value, error))
        return error_prefix(error, "%s", variable);
    /* `ps e` shows the environment's first storage, which unsetenv leaves as it is. */
    if (holds_password(setting, value))
        memset((char *)value, 0, strlen(value));
    return true;
}

enum invocation settings_load(int argc, char **argv, struct settings *settings, struct error *error)
{
    *settings = (struct settings){};
    struct flags flags = {};
    const enum invocation invocation = read_flags(argc, argv, &flags, settings, error);
    if (invocation != INVOCATION_RUN)
        return invocation;
    bool loaded = true;
    for (size_t i = 0; loaded && i < SETTING_COUNT; i++)
        loaded = !table[i].initial || apply(settings, &table[i], table[i].initial, error);
    loaded = loaded && load_config(flags.config, settings, error);
    for (size_t i = 0; loaded && i < SETTING_COUNT; i++)
        loaded = apply_overrides(settings, &table[i], flags.values[i], error);
    return loaded ? INVOCATION_RUN : INVOCATION_WRONG;
}

void settings_free(struct settings *settings)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (is_text(&table[i]))
            free(*text_field(settings, &table[i]));
}
