/* Prints a SPIR-V file as Metal Shading Language.
 *
 *     cc convert.c $(pkg-config --cflags --libs shadercache) -o convert
 *     ./convert shader.spv
 */
#include <shadercache.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    static char module[64 << 20]; /* the largest input that the cache takes */
    if (argc != 2) {
        fputs("usage: convert FILE.spv\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "rb");
    if (!file) {
        perror(argv[1]);
        return 1;
    }
    const size_t size = fread(module, 1, sizeof module, file);
    fclose(file);

    shc_client *client;
    shc_status status = shc_client_create(nullptr, &client);
    if (status != SHC_OK) {
        fprintf(stderr, "%s\n", shc_status_name(status));
        return 1;
    }

    const shc_request request = {.code = module, .size = size, .target = SHC_TARGET_MSL};
    shc_result result;
    status = shc_convert(client, &request, &result);
    if (status == SHC_OK) {
        fputs(result.code, stdout);
        fputs(result.served == SHC_SERVED_CONVERTED ? "// converted\n" : "// cached\n", stderr);
    } else {
        fprintf(stderr, "%s: %s\n", argv[1], result.message);
    }
    shc_result_release(&result);
    shc_client_destroy(&client);
    return status == SHC_OK ? 0 : 1;
}
