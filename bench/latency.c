#include "bench/latency.h"

#include "bench/measure.h"
#include "bench/rig.h"
#include "common/clock.h"

#define QUIET_US 1e6

double hit_p99(shc_client *client, const struct workload *workload, shc_served tier, pid_t process)
{
    constexpr int BURST = 64;
    constexpr int PAUSE_US = 1000;
    struct samples samples = {};
    const double until = now_us() + QUIET_US;
    size_t next = 0;
    do {
        for (int i = 0; i < BURST; i++) {
            const struct shader *shader = &workload->shaders[next++ % workload->count];
            shc_result result;
            const double start = now_us();
            REQUIRE(shc_convert(client, &shader->request, &result) == SHC_OK);
            if (result.served == tier)
                samples_add(&samples, now_us() - start);
            require_text(shader, result.code, result.size);
            shc_result_release(&result);
        }
        sleep_us(PAUSE_US);
    } while (process ? !process_has_ended(process) : now_us() < until);
    const double p99 = samples.values.size ? samples_at(&samples, 0.99) : 0;
    samples_free(&samples);
    return p99;
}
