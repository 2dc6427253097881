// Makes a call, and checks its outcome against its trial.
#pragma once

#include "calls.hpp"

namespace soak {

/// What is wrong, if anything. `leaver` is the rank that has destroyed its Runtime.
std::string judge(rivno::Runtime& runtime, const Call& call, const Trial& trial, Random random,
                  std::optional<int> leaver = std::nullopt);

std::string describe(int run, const Call& call, const Trial& trial, const rivno::Options& options);

}  // namespace soak
