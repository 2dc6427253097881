#include "termination.hpp"

#include <algorithm>

namespace rivno::detail {

void Termination::announce(JobOutcome outcome, Outbox& outbox) {
  if (!std::exchange(decided_, true)) {
    outcome_ = std::move(outcome);
    return tell_children(outbox);
  }
  if (!awaits_other_ranks()) return;
  have_all_stopped_ = true;
  if (has_all_records() && !needs_no_records_) tell_children(outbox);
}

// A lost result is this subtree's alone, and after a signal a rank must end as soon as it can.
bool Termination::awaits_other_ranks() const {
  return tree_.parent >= 0 && !have_all_stopped_ && outcome_.failure &&
         outcome_.failure->kind != Failure::Kind::lost_result &&
         outcome_.failure->kind != Failure::Kind::suspended;
}

void Termination::tell_children(Outbox& outbox) const {
  for (const int child : tree_.children) {
    Message& finish = outbox.post(Kind::finish, child);
    finish.result = outcome_.result;
    finish.failure = outcome_.failure;
  }
}

void Termination::abandon(Failure failure) {
  needs_no_records_ = true;
  if (!std::exchange(decided_, true)) outcome_.failure = std::move(failure);
}

void Termination::collect(std::vector<RankRecord> records, Outbox& outbox) {
  if (needs_no_records_) return;
  records_.insert(records_.end(), std::move_iterator(records.begin()),
                  std::move_iterator(records.end()));
  ++reports_;
  if (!has_all_records()) return;
  std::ranges::sort(records_, {}, &RankRecord::rank);
  if (tree_.parent >= 0) outbox.post(Kind::closed, tree_.parent).records = std::move(records_);
  if (outcome_.failure && over()) tell_children(outbox);
}

}  // namespace rivno::detail
