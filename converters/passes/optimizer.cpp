#include "converters/passes/optimizer.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <spirv-tools/optimizer.hpp>

optimized optimizer_run(const uint32_t *words, size_t count)
{
    optimized result{nullptr, 0, "out of memory"};
    const auto note = [&result](const char *problem) {
        std::snprintf(result.problem, sizeof result.problem, "%s", problem);
    };
    try {
        spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
        optimizer.SetMessageConsumer([&note](spv_message_level_t, const char *,
                                             const spv_position_t &,
                                             const char *message) { note(message); });
        optimizer.RegisterPerformancePasses();
        spvtools::OptimizerOptions options;
        options.set_run_validator(false);
        options.set_preserve_spec_constants(true);
        std::vector<uint32_t> output;
        if (!optimizer.Run(words, count, &output, options))
            return result;
        result.count = output.size();
        result.words = static_cast<uint32_t *>(std::malloc(output.size() * sizeof(uint32_t)));
        if (result.words)
            std::ranges::copy(output, result.words);
    } catch (const std::exception &exception) {
        note(exception.what());
    }
    return result;
}
