#include <algorithm>
#include <rivno/balancer/closing.hpp>

namespace rivno::detail {

void Closing::announce(Verdict verdict, Outbox& outbox) {
  if (std::exchange(decided_, true)) return;
  verdict_ = std::move(verdict);
  for (const int child : family_.children) {
    Message& finish = outbox.post(Kind::finish, child);
    finish.result = verdict_.result;
    finish.failure = verdict_.failure;
  }
}

void Closing::abandon(Failure failure) {
  abandoned_ = true;
  if (!std::exchange(decided_, true)) verdict_.failure = std::move(failure);
}

void Closing::collect(std::vector<RankRecord> records, Outbox& outbox) {
  if (abandoned_) return;
  records_.insert(records_.end(), records.begin(), records.end());
  ++reports_;
  if (!over()) return;
  std::ranges::sort(records_, {}, &RankRecord::rank);
  if (family_.parent >= 0) outbox.post(Kind::closed, family_.parent).records = records_;
}

}  // namespace rivno::detail
