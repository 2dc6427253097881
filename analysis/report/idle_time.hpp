// Why workers had no work: a long piece, uneven load, or work that came late.
#pragma once

#include "diagnosis.hpp"

namespace report {

/// The caller fills in what the loss cost.
Finding explain_idle_time(const Report& report, const Run& run);

}  // namespace report
