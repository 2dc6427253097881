#include "departure.hpp"

namespace rivno::detail {

std::vector<Message> Departure::leave(JobId next_job, Failure::Kind why) {
  return spread(next_job, {"rank " + std::to_string(topology_.rank) +
                               " destroyed its Runtime before this run could end",
                           why});
}

std::vector<Message> Departure::hear(const Message& news) {
  return spread(news.job, news.failure.value_or(Failure{}));
}

std::optional<Failure> Departure::failure_of(JobId job) const {
  return job >= first_failed_ ? failure_ : std::nullopt;
}

std::vector<Message> Departure::spread(JobId job, Failure failure) {
  if (failure_ && first_failed_ <= job) return {};
  first_failed_ = job;
  failure_ = std::move(failure);
  Outbox outbox(job, topology_.rank);
  if (topology_.tree.parent >= 0) outbox.post(Kind::left, topology_.tree.parent).failure = failure_;
  for (const int child : topology_.tree.children) outbox.post(Kind::left, child).failure = failure_;
  return outbox.take();
}

}  // namespace rivno::detail
