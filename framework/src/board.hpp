// What a rank's workers may turn to: its open jobs, and the chores that begin and end calls.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <rivno/balancer/message.hpp>
#include <vector>

#include "door.hpp"
#include "doorbell.hpp"
#include "exit_guard.hpp"

namespace rivno::detail {

struct OpenJob;

struct Notice {
  JobId id = 0;
  /// How many of the rank's workers have a part in it.
  int workers = 0;
  std::shared_ptr<Door> door;
  /// Only for a worker that has entered.
  OpenJob* job = nullptr;
  /// It counts from 1, in the order of pinning.
  std::uint64_t serial = 0;
};

/// Safe for all threads.
class Board {
 public:
  /// `bell` wakes the workers.
  explicit Board(Doorbell& bell) : bell_(bell) {}

  /// A notice comes down by itself once its door is shut.
  void pin(Notice notice);
  [[nodiscard]] std::uint64_t last_serial() const { return last_serial_; }
  /// Shows the notices after `serial`, and returns the last one's.
  std::uint64_t read(std::uint64_t serial, const std::function<void(const Notice&)>& reader);

  /// A chore runs the user's code, so one `for_leader` is left to worker 0.
  void post(std::function<void()> chore, bool for_leader);
  [[nodiscard]] bool has_chore(bool leader) const {
    return waiting_[0] > 0 || (leader && waiting_[1] > 0);
  }
  /// False if there was none.
  bool do_chore(bool leader);

  /// While a shift is on, workers with no job wait for one.
  void begin_shift() { on_shift_ = true; }
  void end_shift();
  [[nodiscard]] bool is_on_shift() const { return on_shift_; }

  /// Marks this thread as one that may be inside the user's code on behalf of a board.
  class Duty {
   public:
    explicit Duty(const Board& board);
    Duty(const Duty&) = delete;
    Duty& operator=(const Duty&) = delete;
    ~Duty();

   private:
    const Board* before_;
    InOperator in_operator_;
  };
  [[nodiscard]] bool is_on_duty_here() const;

 private:
  Doorbell& bell_;
  std::mutex mutex_;
  std::vector<Notice> notices_;
  /// For any thread, and for the leader.
  std::array<std::deque<std::function<void()>>, 2> chores_;
  std::array<std::atomic<int>, 2> waiting_{};
  std::atomic<std::uint64_t> last_serial_ = 0;
  std::atomic<bool> on_shift_ = false;
};

}  // namespace rivno::detail
