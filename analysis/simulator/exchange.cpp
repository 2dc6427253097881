#include "exchange.hpp"

#include <algorithm>

namespace simulator {

// A job's number seeds its thieves.
Exchange::Exchange(const Setting& setting, const std::vector<balancer::Address>& addresses,
                   Pool& pool, Send send)
    : setting_(setting),
      pool_(pool),
      send_(std::move(send)),
      seat_(addresses, setting.rank),
      job_(setting.scenario.spread.seed, seat_, {setting.scenario.plan.balance},
           setting.workload.mode, pool) {
  job_.share_progress(0);
}

bool Exchange::poll(double& clock) {
  constexpr int most_messages = 64;
  const Costs& costs = setting_.scenario.costs;
  pool_.note_time(clock);
  int received = 0;
  for (; received < most_messages && !mailbox_.empty() && mailbox_.begin()->first <= clock;
       ++received) {
    job_.receive(std::move(mailbox_.extract(mailbox_.begin()).mapped()));
    clock += costs.message_seconds + setting_.take_seconds();
    flush(clock);
  }
  if (setting_.rank == 0 && !whole_) {
    whole_ = job_.ledger().take_whole();
    if (whole_) job_.succeed(nullptr);
  }
  advanced_at_ = clock;
  job_.advance(clock);
  clock += costs.poll_seconds;
  flush(clock);
  has_unsent_ = false;
  return received > 0;
}

bool Exchange::poll_as_worker(double& clock) {
  last_worker_poll_ = clock;
  return poll(clock);
}

double Exchange::next_news() const {
  const double arrival = mailbox_.empty() ? never : mailbox_.begin()->first;
  if (job_.stopping()) return arrival;
  if (has_unsent_ || job_.ledger().has_merge()) return 0;
  if (pool_.hungry()) return std::min(arrival, job_.next_try(advanced_at_));
  return job_.is_watched() ? 0 : arrival;
}

void Exchange::settle(balancer::Span span) {
  job_.ledger().settle(std::move(span));
  has_unsent_ = true;
}

void Exchange::close(const balancer::RankRecord& record, double& clock) {
  job_.close(record);
  flush(clock);
}

void Exchange::flush(double& clock) {
  for (balancer::Message& message : job_.take_messages()) {
    clock += setting_.scenario.costs.message_seconds;
    send_(std::move(message), clock);
  }
}

}  // namespace simulator
