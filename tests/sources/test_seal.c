#include "converters/worker/seal.h"
#include "tests/support/suite.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define SIZE (256 * KIB)

static volatile uint8_t *map_and_seal(void)
{
    uint8_t *memory = mmap(nullptr, 2 * SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(memory != MAP_FAILED && mprotect(memory, SIZE, PROT_READ | PROT_WRITE) == 0);
    memset(memory, 7, SIZE);
    ck_assert(seal_apply(memory, SIZE));
    return memory;
}

START_TEST(writes_last_until_they_are_undone)
{
    volatile uint8_t *memory = map_and_seal();
    for (uint8_t job = 0; job < 3; job++) {
        memory[0] = memory[1] = memory[SIZE - 1] = job;
        ck_assert(memory[0] == job && memory[2] == 7 && memory[SIZE - 1] == job);
        ck_assert(seal_undo_writes());
        ck_assert(memory[0] == 7 && memory[1] == 7 && memory[SIZE - 1] == 7);
    }
}

START_TEST(writes_while_lifted_stay)
{
    volatile uint8_t *memory = map_and_seal();
    memory[0] = 1;
    ck_assert(seal_lift());
    memory[1] = 2;
    ck_assert(seal_apply((uint8_t *)memory, SIZE) && seal_undo_writes());
    ck_assert(memory[0] == 7 && memory[1] == 2);
}

START_TEST(other_faults_still_crash)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    map_and_seal()[SIZE] = 1;
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("seal");
    TCase *group = suite_add_group(suite, "seal");
    tcase_add_test(group, writes_last_until_they_are_undone);
    tcase_add_test(group, writes_while_lifted_stay);
    tcase_add_test_raise_signal(group, other_faults_still_crash, SIGSEGV);
    return suite;
}
