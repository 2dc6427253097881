// What a rank's workers may turn to: its open jobs, and the control tasks that take calls from one
// job to the next.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <shared_mutex>
#include <vector>

#include "balancer/core/adaptive_mutex.hpp"
#include "balancer/protocol/message.hpp"
#include "base/event_count.hpp"
#include "crash_report.hpp"
#include "gate.hpp"
#include "mpi/exit_guard.hpp"

namespace rivno::detail {

struct Job;

struct JobHandle {
  JobId id = 0;
  /// How many of the rank's workers have a part in it.
  int workers = 0;
  std::shared_ptr<Gate> gate;
  /// Only for a thread that has entered the gate.
  Job* job = nullptr;
  /// It counts from 1, in the order of publication.
  std::uint64_t serial = 0;
};

/// Safe for all threads.
class ReadyQueue {
 public:
  /// `event` wakes the workers.
  explicit ReadyQueue(EventCount& event) : event_(event) {}

  /// A handle goes by itself once its gate is shut.
  void publish(JobHandle handle);
  [[nodiscard]] std::uint64_t last_serial() const { return last_serial_; }
  /// Shows the handles after `serial`, and returns the last one's.
  std::uint64_t read(std::uint64_t serial, const std::function<void(const JobHandle&)>& reader);

  /// A control task runs the user's code, which may be for worker 0 alone.
  void post(std::function<void()> task, bool for_worker_0);
  [[nodiscard]] bool has_control_task(bool is_worker_0) const {
    return waiting_[0] > 0 || (is_worker_0 && waiting_[1] > 0);
  }
  /// False if there was none.
  bool run_control_task(bool is_worker_0);

  /// Marks this thread as one that serves the queue, and so may be inside the user's code.
  class Serving {
   public:
    explicit Serving(const ReadyQueue& ready);
    Serving(const Serving&) = delete;
    Serving& operator=(const Serving&) = delete;
    ~Serving();

   private:
    const ReadyQueue* before_;
    InOperator in_operator_;
    CrashReport crash_report_;
  };
  [[nodiscard]] bool is_served_by_this_thread() const;

 private:
  EventCount& event_;
  alignas(64) std::shared_mutex handles_mutex_;
  alignas(64) std::vector<JobHandle> handles_;
  std::uint64_t serials_ = 0;
  alignas(64) AdaptiveMutex mutex_;
  /// For any thread, and for worker 0.
  std::array<std::deque<std::function<void()>>, 2> tasks_;
  alignas(64) std::array<std::atomic<int>, 2> waiting_{};
  std::atomic<std::uint64_t> last_serial_ = 0;
};

}  // namespace rivno::detail
