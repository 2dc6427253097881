// How much a lender gives.
#pragma once

#include <cstdint>
#include <rivno/choices.hpp>

#include "balancer/core/work_stack.hpp"
#include "speed.hpp"

namespace rivno::detail {

/// The next loan, for another rank or for the donor's own workers. Empty when the reserve is.
/// `share` is the asker's `loan_share`.
Loan hand_out(WorkStack& reserve, const Problem& problem, Balance balance, int ranks,
              double share = 0.5);

/// What the items of one loan may take along. All other ranks may be borrowing at once.
std::uint64_t most_loan_bytes(int ranks);

/// Whether lending half of `items` saves more time than the loan costs.
bool worth_lending(std::uint64_t items, double item_seconds, std::uint64_t item_bytes);

/// The same where the thief must fetch the items' data from this rank before it can start.
bool worth_lending_data(std::uint64_t items, double item_seconds, double item_bytes);

/// The part of its work, which would last `own_seconds`, that a rank lends over a slow link. It is
/// 0 where the rank would have done that work before the thief could.
double share_over_slow_link(double own_seconds, Speed thief);

/// Whether a thief should first see if another victim has more to spare. That pays where a rank
/// holds so much data that its link would hold up the job's end.
constexpr bool is_worth_comparing(double spare_seconds, double held_bytes) {
  return spare_seconds > 10e-3 && held_bytes > 32 << 20;
}

/// Where a stream of results stands.
struct Flow {
  /// How many items come before the first that rank 0 still has to hand out.
  std::uint64_t handed_out = 0;
  std::uint64_t consumed = 0;
  /// How many items' results may be under way or waiting; 0 while that is unknown.
  std::uint64_t buffer_items = 0;
  double elapsed_seconds = 0;
};

/// How many more items of a stream to hand to one rank: none while the buffer is fully reserved.
double next_of_stream(const Flow& flow, int ranks, double all_workers);

}  // namespace rivno::detail
