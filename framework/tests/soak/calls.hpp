// The kinds of call that a soak makes.
#pragma once

#include <rivno/rivno.hpp>
#include <span>

#include "trial.hpp"

namespace soak {

struct Call {
  const char* name;
  /// Collective. Says whether all that this rank can see is right, or lets the Error out.
  bool (*make)(rivno::Runtime& runtime, const Trial& trial, Random random);
  bool visits_every_item = true;
  bool can_resume = true;
};

std::span<const Call> calls();

bool large_values(rivno::Runtime& runtime, const Trial& trial, Random random);

// Those that may leave items out.
bool stop_early(rivno::Runtime& runtime, const Trial& trial, Random random);
bool optimise(rivno::Runtime& runtime, const Trial& trial, Random random);

}  // namespace soak
