#include "job_channel.hpp"

#include <algorithm>

namespace simulator {

// A job's number seeds its thieves.
JobChannel::JobChannel(const RankContext& context, balancer::RankTopology topology,
                       balancer::Pool& pool, BufferCache* cache, Send send)
    : context_(context),
      pool_(pool),
      cache_(cache),
      send_(std::move(send)),
      topology_(std::move(topology)),
      job_(context.scenario.spread.seed, topology_, pool) {
  job_.share_progress({});
}

bool JobChannel::poll(double& clock) {
  constexpr int most_messages = 64;
  const Costs& costs = context_.scenario.costs;
  int received = 0;
  for (; received < most_messages && !mailbox_.empty() && mailbox_.begin()->first <= clock;
       ++received) {
    balancer::Message message = std::move(mailbox_.extract(mailbox_.begin()).mapped());
    if (message.kind == balancer::Kind::loan) ++context_.log.loans_by_lender[message.from];
    job_.prepare(message);
    job_.receive(std::move(message));
    clock += handle_message() + context_.take_seconds();
    flush(clock);
  }
  const bool data_came = cache_ != nullptr && !job_.stopping() && cache_->poll(clock);
  if (context_.rank == 0 && !whole_) {
    whole_ = job_.merge_table().take_whole();
    if (whole_) job_.succeed(nullptr);
  }
  advanced_at_ = clock;
  job_.advance(clock);
  clock += costs.poll_seconds;
  flush(clock);
  has_unsent_ = false;
  return received > 0 || data_came;
}

bool JobChannel::poll_as_worker(double& clock) {
  last_worker_poll_ = clock;
  return poll(clock);
}

double JobChannel::next_event(double recheck) const {
  double arrival = mailbox_.empty() ? never : mailbox_.begin()->first;
  if (job_.stopping()) return arrival;
  if (has_unsent_ || job_.merge_table().has_merge()) return 0;
  if (cache_ != nullptr) arrival = std::min(arrival, cache_->next_event());
  if (pool_.hungry()) return std::min(arrival, job_.next_try(advanced_at_));
  return job_.has_lifeline_thieves() || job_.asks_ahead() ? std::min(arrival, recheck) : arrival;
}

void JobChannel::settle(balancer::PartialResult partial) {
  job_.merge_table().settle(std::move(partial));
  has_unsent_ = true;
}

void JobChannel::close(double& clock) {
  job_.close({});
  flush(clock);
}

double JobChannel::handle_message() {
  const double seconds = context_.scenario.costs.message_seconds;
  // The end of a job counts as idling.
  if (!job_.stopping()) context_.log.communication_seconds += seconds;
  return seconds;
}

void JobChannel::flush(double& clock) {
  for (balancer::Message& message : job_.take_messages()) {
    // Buffers do not travel.
    for (balancer::WorkRange& range : message.loan) {
      for (balancer::Piece& piece : range.pieces) piece.buffer_set.reset();
    }
    clock += handle_message();
    send_(std::move(message), clock);
  }
}

}  // namespace simulator
