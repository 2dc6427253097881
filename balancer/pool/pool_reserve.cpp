// The part of a Pool that hands out rank 0's reserve: a single donor's pieces, or a stream's items.
#include <algorithm>
#include <iterator>

#include "balancer/policy/process_work.hpp"
#include "pool.hpp"

namespace rivno::detail {

Loan Pool::recall() {
  has_large_rows_ = true;
  Loan all;
  {
    const std::lock_guard lock(inbox_.mutex);
    all = inbox_.stack.take_all();
    publish(inbox_);
  }
  for (Slot& slot : slots_) {
    for (Loan part; !(part = take_share(slot, 0.5, Reach::local)).empty();)
      std::ranges::move(part, std::back_inserter(all));
  }
  return all;
}

void Pool::take_back(Loan loan) {
  const std::lock_guard lock(reserve_.mutex);
  if (reserve_.stack.pieces() > 0) later_reserve_[handed_out_] = reserve_.stack.take_all();
  for (WorkRange& range : loan) {
    const std::uint64_t place = host_.place_in_stream(range.pieces.back());
    later_reserve_[place].push_back(std::move(range));
  }
  refill_reserve();
  publish(reserve_);
  host_.wake_workers();
}

void Pool::refill_reserve() {
  if (later_reserve_.empty()) return;
  const auto first = later_reserve_.extract(later_reserve_.begin());
  handed_out_ = first.key();
  reserve_.stack.add(std::move(first.mapped()));
}

Loan Pool::take_from_reserve(double share) {
  if (reserve_.stealable_load == 0) return {};
  const std::lock_guard lock(reserve_.mutex);
  Loan loan;
  if (!shape.steal_plan.streamed) {
    loan = hand_out(reserve_.stack, problem, shape.steal_plan.balance, shape.ranks, share);
  } else if (const double items = stream_allowance(); items > 0) {
    const std::uint64_t before = reserve_.stack.items();
    loan = reserve_.stack.take_front(items, true);
    handed_out_ += before - reserve_.stack.items();
    if (reserve_.stack.pieces() == 0) refill_reserve();
  }
  publish(reserve_);
  return loan;
}

double Pool::stream_allowance() const {
  // Read first, so that what is consumed cannot be past what has been handed out.
  Flow flow = host_.flow();
  flow.handed_out = handed_out_;
  flow.elapsed_seconds = host_.now() - began_;
  if (shape.ranks > 1 && uses_processes(problem)) flow.elapsed_seconds /= ProcessWork::loan_factor;
  return next_of_stream(flow, shape.ranks, shape.all_workers);
}

bool Pool::reserve_is_open() const {
  return reserve_.stealable_load > 0 && (!shape.steal_plan.streamed || stream_allowance() > 0);
}

}  // namespace rivno::detail
