#include "termination.hpp"

#include <algorithm>

namespace rivno::detail {

void Termination::announce(JobOutcome outcome, Outbox& outbox) {
  if (std::exchange(decided_, true)) return;
  outcome_ = std::move(outcome);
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
  if (!over()) return;
  std::ranges::sort(records_, {}, &RankRecord::rank);
  if (tree_.parent >= 0) outbox.post(Kind::closed, tree_.parent).records = std::move(records_);
}

}  // namespace rivno::detail
