#include "lending.hpp"

#include <algorithm>

#include "strategies.hpp"

namespace rivno::detail {

namespace {

// Cautious figures for a cluster's network, with packing and unpacking.
constexpr double round_trip_seconds = 30e-6;
constexpr double lent_byte_seconds = 0.5e-9;

double saving_seconds(std::uint64_t items, double item_seconds, double item_bytes) {
  return static_cast<double>(items) * (item_seconds - lent_byte_seconds * item_bytes);
}

}  // namespace

Loan hand_out(WorkStack& reserve, const Problem& problem, Balance balance, int ranks,
              double share) {
  if (!strategy_of(balance).donor_splits) return reserve.take_front(0, false);

  // A quarter of an even share of what is left: a loan cannot be taken back, and items that cost
  // four times the mean are common.
  const std::size_t parts = 4 * static_cast<std::size_t>(ranks);
  const bool may_split = problem.splits_on_any_thread;
  if (!problem.sized && may_split) {
    while (reserve.pieces() < parts && reserve.refine()) {
    }
  }
  // A rank slower than the donor gets less, and a faster one asks more often.
  const double speed = std::min(share / (1 - share), 1.0);
  return reserve.take_front(
      static_cast<double>(reserve.items()) * speed / static_cast<double>(parts),
      problem.sized && may_split);
}

std::uint64_t most_loan_bytes(int ranks) {
  constexpr int mebibyte = 1 << 20;
  return std::clamp(32 * mebibyte / ranks, mebibyte, 8 * mebibyte);
}

bool worth_lending(std::uint64_t items, double item_seconds, std::uint64_t item_bytes) {
  return saving_seconds(items, item_seconds, static_cast<double>(item_bytes)) > round_trip_seconds;
}

bool worth_lending_data(std::uint64_t items, double item_seconds, double item_bytes) {
  // Input and output each wait for the end of one of the lender's slices.
  constexpr double fetch_seconds = 600e-6;
  return saving_seconds(items, item_seconds, item_bytes) > round_trip_seconds + fetch_seconds;
}

double share_over_slow_link(double own_seconds, Speed thief) {
  // More than half, since the thief's neighbours are short of work too, and the lender's are not.
  constexpr double part_of_surplus = 0.6;
  const double one_way_seconds = thief.round_trip_seconds / 2;
  // The thief cannot start before the loan arrives, or before it has done what it has.
  const double surplus =
      own_seconds - std::max(thief.backlog_seconds - one_way_seconds, one_way_seconds);
  return surplus > thief.round_trip_seconds ? part_of_surplus * surplus / own_seconds : 0;
}

double next_of_stream(const Flow& flow, int ranks, double all_workers) {
  // A loan's results come back together, so a short one keeps the stream moving.
  constexpr double loan_seconds = 10e-3;
  const double window = std::max(static_cast<double>(flow.buffer_items), 4 * all_workers);
  const double rate = static_cast<double>(flow.consumed) / std::max(flow.elapsed_seconds, 1e-6);
  const double items = std::clamp(rate * loan_seconds, all_workers, window / 4) / ranks;
  return static_cast<double>(flow.handed_out - flow.consumed) + items <= window ? items : 0;
}

}  // namespace rivno::detail
