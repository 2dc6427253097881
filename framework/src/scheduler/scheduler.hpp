// A rank's workers and threads, which last as long as the Runtime. README.md beside this file says
// which thread does what.
#pragma once

#include <deque>
#include <optional>
#include <rivno/options.hpp>

#include "base/clock.hpp"
#include "base/shared_text.hpp"
#include "config/placement.hpp"
#include "progress_engine.hpp"
#include "running_piece.hpp"
#include "thread_team.hpp"
#include "worker.hpp"

namespace rivno::detail {

class Scheduler {
 public:
  Scheduler(std::unique_ptr<Transport> transport, const Options& options, Placement its_placement,
            int rank);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() { engine.progress_event().notify(); }

  /// The time from a call that finds none in flight until none is in flight again.
  struct Period {
    /// The program goes on meanwhile.
    bool is_batch = false;
    /// Nobody need answer thieves during a piece.
    bool has_brief_pieces = false;
    /// Someone must poll during long pieces even where there is no other rank.
    bool needs_polling = false;
  };
  /// On the calling thread, before the period's first control task is posted.
  void begin(Period period);
  /// On any thread.
  void end();
  [[nodiscard]] bool in_batch() const { return in_batch_; }

  /// The calling thread then has a smaller stack than the user's code may need.
  [[nodiscard]] bool has_own_stack_size() const { return stack_bytes_ > 0; }

  /// On the calling thread, which meanwhile is worker 0, makes progress or sleeps. `wake_caller`
  /// must follow whatever makes `done` true.
  void wait(const Until& done);
  /// In a batch: the same, for about `seconds` at most.
  void wait_for(const Until& done, double seconds) {
    const double end = now_seconds() + seconds;
    const Until is_over = [&] { return done() || now_seconds() >= end; };
    if (caller_event_ != &sleep_event_) return wait(is_over);
    for (auto key = sleep_event_.key(); !is_over(); key = sleep_event_.key())
      sleep_event_.wait(key, end - now_seconds());
  }
  void wake_caller() { caller_event_.load()->notify(); }
  /// On the calling thread: moves a batch on a little, where no other thread can.
  void nudge(const Until& done);
  void poll_if_no_other_may() {
    if (!any_thread_polls && !is_serial_) engine.poll();
  }

  /// A job with GPUs may need more workers than the rank has threads. It runs alone.
  void provide_workers(int workers);
  void publish(JobHandle handle);

  const Placement placement;
  const RankTopology topology;
  /// Otherwise only the calling thread may call MPI.
  const bool any_thread_polls;
  const double spin_seconds;
  /// The first part of a spin keeps the core, unless another thread of the rank needs it.
  const double busy_spin_seconds;
  ProgressEngine engine;
  ReadyQueue ready;
  TimeCounters counters;
  /// By the worker's index, with room for the executors of any machine's GPUs.
  std::vector<RunningPiece> running =
      std::vector<RunningPiece>(placement.threads[topology.rank] + 256);
  /// For `--progress`: what the watchdog has found to be slowest.
  SharedText delay_note;

 private:
  std::function<void()> body_of_worker(int index);
  void stand_in_for_caller();
  /// Polls whenever the workers do not, and runs the control tasks that any thread may.
  void make_progress(const Until& done, bool on_calling_thread);
  bool consume_rows();

  const bool is_serial_;
  const std::uint64_t stack_bytes_;
  std::deque<Worker> workers_;

  // Written by `begin`, and the first three also by `end`.
  std::atomic<bool> in_period_ = false;
  std::atomic<bool> in_batch_ = false;
  std::atomic<bool> needs_stand_in_ = false;
  /// Until then the last job is expected to end without the progress thread.
  std::atomic<double> quiet_until_ = 0;
  EventCount sleep_event_;
  /// What the calling thread waits on, which says what it does meanwhile.
  std::atomic<EventCount*> caller_event_ = &sleep_event_;
  /// The stand-in is worker 0, or is about to see whether it should be.
  std::atomic<bool> stand_in_works_ = false;

  // Last, so that the threads end first.
  ThreadTeam team_;
  std::optional<BackgroundThread> stand_in_;
  std::optional<BackgroundThread> progress_thread_;
};

}  // namespace rivno::detail
