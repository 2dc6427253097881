// What a rank's workers may turn to: its open jobs, and the control tasks that begin and end calls.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "balancer/protocol/message.hpp"
#include "base/event_count.hpp"
#include "gate.hpp"
#include "mpi/exit_guard.hpp"

namespace rivno::detail {

struct Job;

struct JobHandle {
  JobId id = 0;
  /// How many of the rank's workers have a part in it.
  int workers = 0;
  std::shared_ptr<Gate> gate;
  /// Only for a worker that has entered.
  Job* job = nullptr;
  /// It counts from 1, in the order of pinning.
  std::uint64_t serial = 0;
};

/// Safe for all threads.
class ReadyQueue {
 public:
  /// `event` wakes the workers.
  explicit ReadyQueue(EventCount& event) : event_(event) {}

  /// A notice comes down by itself once its gate is shut.
  void pin(JobHandle handle);
  [[nodiscard]] std::uint64_t last_serial() const { return last_serial_; }
  /// Shows the job handles after `serial`, and returns the last one's.
  std::uint64_t read(std::uint64_t serial, const std::function<void(const JobHandle&)>& reader);

  /// A control task runs the user's code, so one `for_leader` is left to worker 0.
  void post(std::function<void()> control_task, bool for_leader);
  [[nodiscard]] bool has_control_task(bool leader) const {
    return waiting_[0] > 0 || (leader && waiting_[1] > 0);
  }
  /// False if there was none.
  bool do_control_task(bool leader);

  /// While a shift is on, workers with no job wait for one.
  void begin_shift() { on_shift_ = true; }
  void end_shift();
  [[nodiscard]] bool is_on_shift() const { return on_shift_; }

  /// Marks this thread as one that may be inside the user's code on behalf of a board.
  class Duty {
   public:
    explicit Duty(const ReadyQueue& ready);
    Duty(const Duty&) = delete;
    Duty& operator=(const Duty&) = delete;
    ~Duty();

   private:
    const ReadyQueue* before_;
    InOperator in_operator_;
  };
  [[nodiscard]] bool is_on_duty_here() const;

 private:
  EventCount& event_;
  std::mutex mutex_;
  std::vector<JobHandle> handles_;
  /// For any thread, and for the leader.
  std::array<std::deque<std::function<void()>>, 2> control_tasks_;
  std::array<std::atomic<int>, 2> waiting_{};
  std::atomic<std::uint64_t> last_serial_ = 0;
  std::atomic<bool> on_shift_ = false;
};

}  // namespace rivno::detail
