/* probe FILE.spv convert|peek: prints where the result came from, its key, its text and the uses of
 * a request with lists. A peek hits only if this process computes the daemon's key and can
 * read its table. */
#include <shadercache.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

int main(int argc, char **argv)
{
    static char module[1 << 16];
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    const size_t size = fread(module, 1, sizeof module, file);
    fclose(file);

    const shc_option options[] = {{SHC_OPTION_MSL_VERSION, 20300}};
    const shc_spec_value spec_values[] = {{7, SHC_SPEC_INTEGER, 12345}};
    const shc_binding bindings[] = {
        {SHC_STAGE_FRAGMENT, 0, 9, SHC_RESOURCE_BUFFER, 1, 4, 0, 0},
        {SHC_STAGE_FRAGMENT, 0, 1, SHC_RESOURCE_SAMPLED_IMAGE, 1, 0, 5, 6}};
    const shc_variable inputs[] = {{.location = 3}, {.location = 0}};
    shc_use binding_uses[COUNT(bindings)];
    shc_use input_uses[COUNT(inputs)];
    const shc_request request = {.code = module,
                                 .size = size,
                                 .validation = SHC_VALIDATE_FULL,
                                 .options = options,
                                 .option_count = COUNT(options),
                                 .spec_values = spec_values,
                                 .spec_value_count = COUNT(spec_values),
                                 .bindings = bindings,
                                 .binding_count = COUNT(bindings),
                                 .inputs = inputs,
                                 .input_count = COUNT(inputs),
                                 .binding_uses = binding_uses,
                                 .input_uses = input_uses};
    shc_client *client;
    shc_result result;
    if (shc_client_create(NULL, &client) != SHC_OK)
        return 1;
    const shc_status status =
        (strcmp(argv[2], "peek") == 0 ? shc_peek : shc_convert)(client, &request, &result);
    if (status == SHC_OK)
        printf("%s\nkey %016" PRIx64 "%016" PRIx64 "\nuses %d %d %d %d\n%s",
               result.served == SHC_SERVED_CONVERTED ? "converted" : "hit", result.key.high,
               result.key.low, binding_uses[0].used, binding_uses[1].used, input_uses[0].used,
               input_uses[1].used, result.code);
    else
        fprintf(stderr, "probe: %s\n", result.message ? result.message : shc_status_name(status));
    shc_result_release(&result);
    shc_client_destroy(&client);
    return status == SHC_OK ? 0 : 1;
}
