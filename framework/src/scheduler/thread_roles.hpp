// Which thread does what: one leads the workers, and another attends to messages meanwhile.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <rivno/options.hpp>

#include "base/background_thread.hpp"
#include "config/placement.hpp"
#include "ready_queue.hpp"
#include "slicer.hpp"
#include "thread_team.hpp"

namespace rivno::detail {

/// In a blocking call the calling thread leads, as worker 0, and a background thread answers
/// thieves when the workers are inside long pieces. The two swap roles where MPI allows only the
/// calling thread, and where the leader needs a stack of a set size. In a batch a background thread
/// leads, and another attends if MPI allows it.
class ThreadRoles {
 public:
  ThreadRoles(ProgressEngine& progress_engine, ReadyQueue& ready, const Options& options,
              const Placement& placement, int rank);
  ThreadRoles(const ThreadRoles&) = delete;
  ThreadRoles& operator=(const ThreadRoles&) = delete;
  ~ThreadRoles();

  struct Roles {
    /// The thread that calls `lead`, which in a batch is the batch's leader.
    bool caller_leads;
    Pollers pollers;
  };

  /// With `brief_pieces` nobody need cover for a long one, so the calling thread leads even where
  /// it alone may call MPI. That spares each run two changes of thread, and the worker
  /// interruptions.
  [[nodiscard]] Roles roles(bool brief_pieces) const;
  /// Even a rank with nobody to answer then attends to its job during a long piece.
  void cover_long_pieces();

  /// Returns when `leader` has, and then the job has ended. `stream` is rank 0's, for the calling
  /// thread to consume.
  void lead(Roles roles, const std::function<void()>& leader, JobChannel& channel,
            RowStream* stream);

  /// Runs `leader` in the background, and it must call `end_batch` last. Under `serial` the calling
  /// thread must run it instead.
  void begin_batch(const std::function<void()>& leader);
  void end_batch();
  [[nodiscard]] bool in_batch() const { return in_batch_; }
  [[nodiscard]] bool is_serial() const { return serial_; }

  /// For the calling thread during a batch. `wake_caller` must follow whatever makes `done` true.
  void wait_until(const std::function<bool()>& done);
  void wake_caller();
  /// Looks for messages once, if no other thread may.
  void stand_in();

  [[nodiscard]] double spin_seconds() const { return spin_seconds_; }
  /// For the leader: runs all the workers. The first `threads` are on the CPU, and the rest drive
  /// GPUs.
  void work(int threads, int workers, const ThreadTeam::Body& body);

 private:
  void create_leader();
  void create_progress_thread();
  /// `channel` is that of the stream, if there is one.
  void make_progress(const std::function<bool()>& done, RowStream* stream = nullptr,
                     JobChannel* channel = nullptr);

  ProgressEngine& progress_engine_;
  ReadyQueue& ready_;
  bool serial_;
  bool workers_poll_;
  bool caller_leads_;
  std::uint64_t stack_bytes_;
  double spin_seconds_;
  std::unique_ptr<ThreadTeam> team_;
  std::unique_ptr<ThreadTeam> drivers_;
  int most_drivers_ = 0;
  const std::function<void()>* task_ = nullptr;
  std::atomic<bool> leading_ = false;
  std::atomic<bool> in_batch_ = false;
  EventCount caller_event_;
  std::optional<BackgroundThread> leader_;
  std::optional<BackgroundThread> progress_thread_;
};

}  // namespace rivno::detail
