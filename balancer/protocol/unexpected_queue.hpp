// Keeps the messages that come before their job is open on this rank.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "message.hpp"

namespace rivno::detail {

/// `Packet` is a message in any form, since one that comes before its job cannot
/// be decoded yet.
template <class Packet>
class UnexpectedQueue {
 public:
  /// Takes a packet for a job that is not running. One for a past call asks for or brings work that
  /// no longer matters, and is dropped.
  void hold(JobId job, Packet packet) {
    if (!is_past(call_of(job))) held_[job].push_back(std::move(packet));
  }

  /// Calls may end in any order.
  void end(CallId call) {
    held_.erase(held_.lower_bound(first_job(call)), held_.lower_bound(first_job(call + 1)));
    if (call != oldest_) {
      ended_early_.insert(call);
      return;
    }
    ++oldest_;
    while (ended_early_.erase(oldest_) > 0) ++oldest_;
  }

  [[nodiscard]] bool is_past(CallId call) const {
    return call < oldest_ || ended_early_.contains(call);
  }

  std::vector<Packet> collect(JobId job) {
    auto packets = held_.extract(job);
    return packets ? std::move(packets.mapped()) : std::vector<Packet>{};
  }

  [[nodiscard]] bool empty() const { return held_.empty(); }

 private:
  CallId oldest_ = 0;
  std::set<CallId> ended_early_;
  std::map<JobId, std::vector<Packet>> held_;
};

}  // namespace rivno::detail
