// Drives the balancer's protocol for one rank. It models the runtime's class of the same name.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "balancer/protocol/job_protocol.hpp"
#include "buffer_cache.hpp"

namespace simulator {

/// Each `clock` is that of the calling thread, and moves on by what the call costs.
class JobChannel {
 public:
  using Send = std::function<void(balancer::Message message, double now)>;

  /// `cache` is null for a job without data.
  JobChannel(const RankContext& context, balancer::RankTopology topology, balancer::Pool& pool,
             BufferCache* cache, Send send);

  void expect(balancer::Message message, double arrival) {
    mailbox_.emplace(arrival, std::move(message));
  }

  /// Receives, decides and sends. True if anything came.
  bool poll(double& clock);
  bool poll_as_worker(double& clock);
  [[nodiscard]] double last_worker_poll() const { return last_worker_poll_; }

  /// Unless the pool changes, a poll before this time finds nothing and sends nothing. An offer to
  /// a rank that has registered a lifeline may fall due with time alone, and so may a request ahead
  /// of need. The answer is then at most `recheck`.
  [[nodiscard]] double next_event(double recheck = 0) const;
  [[nodiscard]] bool is_transferring(double now) const {
    return cache_ != nullptr && !job_.stopping() && cache_->is_transferring(now);
  }

  void settle(balancer::PartialResult partial);
  void close(double& clock);

  balancer::JobProtocol& job() { return job_; }
  [[nodiscard]] const balancer::JobProtocol& job() const { return job_; }
  /// On rank 0, once the job is decided.
  [[nodiscard]] const Counts& result() const { return whole_->as<Counts>(); }

 private:
  /// Returns the seconds that it costs.
  double handle_message();
  void flush(double& clock);

  const RankContext& context_;
  balancer::Pool& pool_;
  BufferCache* cache_;
  Send send_;
  balancer::RankTopology topology_;
  balancer::JobProtocol job_;
  /// By arrival, which may be yet to come.
  std::multimap<double, balancer::Message> mailbox_;
  std::optional<balancer::Opaque> whole_;
  double last_worker_poll_ = -never;
  double advanced_at_ = 0;
  bool has_unsent_ = true;
};

}  // namespace simulator
