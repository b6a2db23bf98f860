/* What the library costs the program that it lives in. */
#include "common/hash.h"
#include "common/sanitizer.h"
#include "tests/support/cache.h"

#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#define LIBRARY BUILD_DIR "/.libs/libshadercache.so"
static size_t allocations;

/* The linker sends the library's allocations here. */
#define COUNT_CALLS(name, parameters, arguments) \
    void *__real_##name parameters;              \
    void *__wrap_##name parameters;              \
    void *__wrap_##name parameters               \
    {                                            \
        allocations++;                           \
        return __real_##name arguments;          \
    }

COUNT_CALLS(malloc, (size_t size), (size))
COUNT_CALLS(calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(realloc, (void *block, size_t size), (block, size))
COUNT_CALLS(aligned_alloc, (size_t alignment, size_t size), (alignment, size))

static bool hit_with_no_system_calls_allowed(uint32_t binding_count)
{
    static shc_binding bindings[512];
    static shc_use uses[512];
    for (uint32_t i = 0; i < binding_count; i++)
        bindings[i] = (shc_binding){.set = i % 4, .binding = i / 4, .count = 1, .buffer = i};
    const struct buffer module = numbered_shader(3);
    const shc_request request = {.code = module.data,
                                 .size = module.size,
                                 .bindings = bindings,
                                 .binding_count = binding_count,
                                 .binding_uses = uses};
    /* The first call converts, and the second maps the segment. */
    bool is_right = true;
    for (int call = 0; call < 100; call++) {
        if (call == 2) {
            is_right &= allocations > 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0;
            allocations = 0;
        }
        shc_result result;
        is_right &= shc_convert(client, &request, &result) == SHC_OK;
        shc_result_release(&result);
    }
    /* The only way out that strict mode allows. */
    return syscall(SYS_exit, !is_right || allocations);
}

START_TEST(a_hit_makes_no_system_call_and_no_allocation)
{
    finish_child(start_child(hit_with_no_system_calls_allowed, _i ? 512 : 64));
}
END_TEST

START_TEST(the_library_needs_libc_alone_and_exports_its_versioned_interface)
{
    struct buffer needed = {};
    shell(&needed, "objdump -p %s | awk '$1 == \"NEEDED\" && $2 !~ /libbsd/ { print $2 }'",
          LIBRARY);
    ck_assert_str_eq((const char *)needed.data, "libc.so.6\n");
    buffer_free(&needed);
    shell(nullptr, "nm -D --defined-only %s | awk '$2 != \"A\" { print $3 }' >exported", LIBRARY);
    ck_assert_int_eq(shell(nullptr, "grep -q '^shc_convert@@SHADERCACHE' exported"), 0);
    ck_assert_int_eq(shell(nullptr, "grep -v '^shc_[a-z_]*@@SHADERCACHE' exported"), 1);
}
END_TEST

#ifdef __x86_64__
static bool has_wide_state(void)
{
    uint32_t in_use;
    __asm__ volatile("xgetbv" : "=a"(in_use) : "c"(1) : "edx", "memory");
    return in_use & 4;
}

static bool can_see_wide_state(void)
{
    uint32_t features, unused;
    if (!__builtin_cpu_supports("avx2") ||
        !__get_cpuid_count(13, 1, &features, &unused, &unused, &unused) || !(features & 4))
        return false;
    __asm__ volatile("vzeroupper");
    return !has_wide_state();
}

/* Left in use, they would slow the program's own SSE code. */
START_TEST(hashing_clears_the_upper_halves_of_the_vector_registers)
{
    static const uint8_t bytes[4 * KIB];
    size_t left_in_use = 0;
    for (size_t round = 0; round < 100; round++) {
        hash_bytes(bytes, sizeof bytes);
        left_in_use += has_wide_state();
    }
    /* After an interrupt the processor may report them in use regardless. */
    ck_assert_uint_lt(left_in_use, 50);
}
END_TEST
#endif

Suite *test_suite(void)
{
    Suite *suite = suite_create("footprint");
    if (IS_SANITIZED) {
        puts("skipped: the library's footprint, which a sanitizer changes");
        return suite;
    }
    TCase *group = suite_add_cache_group(suite, "footprint");
    tcase_add_loop_test(group, a_hit_makes_no_system_call_and_no_allocation, 0, 2);
    tcase_add_test(group, the_library_needs_libc_alone_and_exports_its_versioned_interface);
#ifdef __x86_64__
    if (can_see_wide_state())
        tcase_add_test(group, hashing_clears_the_upper_halves_of_the_vector_registers);
    else
        puts("skipped: the state of the vector registers, which this processor does not show");
#endif
    return suite;
}
