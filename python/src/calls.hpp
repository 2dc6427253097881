// The calls of `Executor.submit`. A single call cannot be split, and more may come at any time, so
// they wait in one queue on rank 0. The oldest goes to the next free worker of any rank.
#pragma once

#include <deque>
#include <map>
#include <thread>

#include "balancer/core/adaptive_mutex.hpp"
#include "relay.hpp"
#include "workers.hpp"

namespace rivno::python {

using CallId = std::int64_t;

struct Call {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(id, epoch, function, arguments);
  }

  CallId id = 0;
  Epoch epoch = 0;
  SharedBytes function;
  SharedBytes arguments;
};

/// Safe for all threads.
class Calls : boost::noncopyable {
 public:
  using Finished = std::vector<std::pair<CallId, Outcome>>;

  Calls(Workers& workers, Relay& relay, std::span<const int> workers_of_ranks);
  ~Calls() { stop(); }

  /// Ids must rise.
  void add(Call call);
  /// False unless the call was still waiting.
  bool cancel(CallId id);
  [[nodiscard]] bool is_waiting(CallId id);
  /// Those that have not started end as cancelled. Unless `is_urgent`, a call that has a free
  /// worker counts as started.
  void cancel_all(bool is_urgent);

  /// On rank 0, for a call that another rank has made.
  void take_reply(int from, detail::Reader& message);
  /// On rank 0. It waits for some, and gives none once the last call has been taken.
  Finished take_finished();
  void expect_no_more();

  /// It waits for the running calls.
  void stop();

 private:
  void serve();
  void wait_for_calls(std::unique_lock<detail::AdaptiveMutex>& lock);
  Outcome make(Workers::Lease& lease, const Call& call) const;
  void finish(CallId id, Outcome outcome);
  void hand_out();
  void notify_if_all_taken();

  Workers& workers_;
  Relay& relay_;
  std::vector<std::thread> threads_;

  /// Guards the rest.
  detail::AdaptiveMutex mutex_;
  std::condition_variable_any has_calls_;
  std::condition_variable_any has_finished_;
  std::map<CallId, Call> waiting_;
  Finished finished_;
  /// Another rank is in here once for each of its free workers.
  std::deque<int> free_ranks_;
  int running_here_ = 0;
  int running_elsewhere_ = 0;
  int sleeping_ = 0;
  int spinning_ = 0;
  /// For the threads that spin, which read it without the lock.
  std::atomic<bool> may_have_calls_ = false;
  /// A thread has been woken, and will wake the next if need be. That spares `add` a system call.
  bool is_waking_ = false;
  bool expects_more_ = true;
  bool is_stopping_ = false;
};

}  // namespace rivno::python
