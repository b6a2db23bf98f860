/* libshadercache-vkd3d.so: preloaded, it stands in for vkd3d_shader_compile.
 *
 * Most DXBC compiles in less time than a round trip to a worker takes. So the program never waits
 * for a conversion: on a miss the real function runs, and the daemon is told to compile the same
 * shader for the next time. */
#include "client-lib/mail.h"
#include "client-lib/shims/vkd3d_request.h"
#include "common/clock.h"
#include "common/request/dxbc.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define REAL_LIBRARY "libvkd3d-shader.so.1"
#define OUR_RELEASE "vkd3d-shader " VKD3D_RELEASE
#define TIMEOUT_MS 3000U
/* How long the cache is left alone after it failed, or kept the program waiting. */
#define REST_MS 2000
#define LONG_REST_MS 60000

static pthread_once_t once = PTHREAD_ONCE_INIT;
static PFN_vkd3d_shader_compile real_compile;
static uint32_t compiler_id;
static shc_client *client; /* NULL if every call passes through */
static atomic_int_least64_t resting_until_ms;

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static shc_queue *queue;

/* A program that loads vkd3d with dlopen, as Wine does, hides it from RTLD_NEXT. */
static void find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(RTLD_NEXT, name);
    if (!address && library)
        address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
}

/* Another thread may have been using the queue, so the child lets go of it untouched. */
static void forget_queue(void)
{
    queue_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    queue = nullptr;
}

/* The daemon is built with the same release. The key tells finer differences apart. */
static bool is_our_release(const char *version)
{
    return strcmp(version, OUR_RELEASE) == 0 || starts_with(version, OUR_RELEASE " ");
}

static void start(void)
{
    /* The handle is kept, so that the library stays while its function is known. */
    void *library = dlopen(REAL_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    PFN_vkd3d_shader_get_version get_version;
    find_function(library, "vkd3d_shader_compile", &real_compile);
    find_function(library, "vkd3d_shader_get_version", &get_version);
    const char *version = get_version ? get_version(nullptr, nullptr) : "";
    compiler_id = dxbc_compiler_id(version);
    if (is_our_release(version) && !getenv("VKD3D_SHADER_DUMP_PATH") &&
        pthread_atfork(nullptr, nullptr, forget_queue) == 0)
        shc_client_create(&(shc_client_settings){.timeout_ms = TIMEOUT_MS}, &client);
}

/* Hands over what the socket had no room for. */
[[gnu::destructor]] static void finish(void)
{
    if (pthread_mutex_trylock(&queue_lock) != 0)
        return;
    shc_queue_destroy(&queue);
    pthread_mutex_unlock(&queue_lock);
}

static bool is_resting(void)
{
    const int64_t until_ms = atomic_load_explicit(&resting_until_ms, memory_order_relaxed);
    if (until_ms && monotonic_ms() >= until_ms)
        atomic_store(&resting_until_ms, 0);
    return until_ms;
}

static void rest_after(shc_status status)
{
    if (status == SHC_ERROR_NO_DAEMON || status == SHC_ERROR_TIMEOUT)
        atomic_store(&resting_until_ms,
                     monotonic_ms() + (status == SHC_ERROR_TIMEOUT ? LONG_REST_MS : REST_MS));
}

/* The caller frees both through vkd3d, which uses free. */
static shc_status copy_cached(const shc_request *request, struct vkd3d_shader_code *out,
                              char **messages)
{
    shc_result result;
    shc_status status = shc_peek(client, request, &result);
    void *code = status == SHC_OK ? malloc(result.size) : nullptr;
    if (code && (!messages || (*messages = strdup("")))) {
        *out = (struct vkd3d_shader_code){memcpy(code, result.code, result.size), result.size};
    } else if (status == SHC_OK) {
        free(code);
        status = SHC_ERROR_NO_MEMORY;
    }
    shc_result_release(&result);
    return status;
}

/* The queue takes what the mailbox has no room for. */
static shc_status prefetch(const shc_request *request)
{
    if (mail_prefetch(client, request))
        return SHC_OK;
    pthread_mutex_lock(&queue_lock);
    shc_status status = queue ? SHC_OK : shc_queue_create(client, &queue);
    if (status == SHC_OK && !is_resting())
        status = shc_queue_prefetch(queue, request);
    pthread_mutex_unlock(&queue_lock);
    return status;
}

static int compile_cached(const shc_request *request, const struct vkd3d_shader_compile_info *info,
                          struct vkd3d_shader_code *out, char **messages)
{
    shc_status status = copy_cached(request, out, messages);
    if (status == SHC_OK)
        return VKD3D_OK;
    const int outcome = real_compile(info, out, messages);
    /* A hit could not repeat warnings. */
    if (status == SHC_MISS && outcome == VKD3D_OK && !(messages && *messages && **messages))
        status = prefetch(request);
    rest_after(status);
    return outcome;
}

[[gnu::visibility("default")]] int
vkd3d_shader_compile(const struct vkd3d_shader_compile_info *compile_info,
                     struct vkd3d_shader_code *out, char **messages)
{
    pthread_once(&once, start);
    if (!real_compile) {
        if (messages)
            *messages = nullptr;
        return VKD3D_ERROR_NOT_IMPLEMENTED;
    }
    if (!client || is_resting())
        return real_compile(compile_info, out, messages);
    struct vkd3d_request made;
    const int outcome = vkd3d_request_make(compile_info, compiler_id, &made)
                            ? compile_cached(&made.request, compile_info, out, messages)
                            : real_compile(compile_info, out, messages);
    vkd3d_request_free(&made);
    return outcome;
}
