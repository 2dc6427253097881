// The ways to add up a Sum in parallel without Rivno. Like Rivno, each gives every rank the total.
#pragma once

#include <cstdint>
#include <functional>

#include "problems.hpp"

namespace baselines {

/// Calls `body` once TBB has started that many threads, which `by_tbb` then uses. 0 is all cores.
void with_tbb_threads(int threads, const std::function<void()>& body);

/// `tbb::parallel_reduce`, in one process.
double by_tbb(const Sum& sum);

/// One equal block of items for each rank.
double by_static_blocks(const Sum& sum);

/// Rank 0 hands out the items in chunks, `chunks_a_rank` times as many as there are ranks.
double by_master_and_workers(const Sum& sum, std::int64_t chunks_a_rank);

int world_rank();
int world_size();

}  // namespace baselines
