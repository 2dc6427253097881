// One worker's progress through its own stack, a timed slice at a time. Each kind of work has its
// own way to cut a slice; this is what they share.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "balancer/core/fold.hpp"
#include "balancer/policy/grain.hpp"
#include "gpu.hpp"
#include "job_channel.hpp"
#include "pool.hpp"
#include "profile/job_profiler.hpp"
#include "run_history.hpp"
#include "safepoints.hpp"
#include "time_counters.hpp"
#include "values/sample.hpp"

namespace rivno::detail {

/// Which workers may call MPI.
enum class Pollers : std::uint8_t { all, leader, none };

/// What the workers of one job on one rank share.
struct JobContext {
  Work& work;
  Pool& pool;
  JobChannel& channel;
  const JobShape& shape;
  const RunHistory& history;
  TimeCounters& counters;
  Pollers pollers = Pollers::all;
  /// Not where there is nobody to answer and no progress to show.
  bool polls_while_busy = true;
  /// The job's items, or this rank's where it has its own, over the worth of their workers.
  double items_a_thread = 0;
  Grain::Rule grain_rule = Grain::Rule::automatic;
  /// Null for a job without data.
  JobTransfers* transfers = nullptr;
  /// Null for a job of which no snapshots are taken.
  Safepoints* safepoints = nullptr;
  /// Null unless the program is observed.
  JobProfiler* profile = nullptr;
  std::span<PieceSampler* const> samplers{};

  [[nodiscard]] bool polls(int worker) const {
    return pollers == Pollers::all || (pollers == Pollers::leader && worker == 0);
  }
};

class Slicer {
 public:
  virtual ~Slicer() = default;

  /// False when the worker's stack is empty, or the slicer is blocked.
  virtual bool slice() = 0;
  /// It holds a piece whose data had not come at the last `slice`.
  [[nodiscard]] virtual bool is_blocked() const { return false; }
  /// Whether an older job will have the worker back, so that this one should order little ahead.
  virtual void set_behind(bool /*is_behind*/) {}
  /// It is blocked, and `slice` is not worth a try yet. The workers' event rings when that may have
  /// changed. A blocked slicer must be asked after each ring, since it may have memory to give up.
  virtual bool is_waiting() { return false; }
  /// The stack has new work.
  virtual void restart() { resume(); }
  /// The worker has spent time on something else since the last slice.
  void resume() { pass(&TimeAccount::overhead_seconds); }

  [[nodiscard]] double busy_seconds() const { return busy_seconds_; }
  [[nodiscard]] double longest_seconds() const { return longest_seconds_; }
  [[nodiscard]] std::uint64_t pieces() const { return pieces_; }
  [[nodiscard]] virtual double worst_item_seconds() const { return 0; }
  Executor& executor() { return *device_.executor; }

  /// Where the work tallies, at the job's end.
  Opaque take_tally() {
    return context_.work.merge(std::move(saved_tally_), executor().take_tally());
  }

  // For a snapshot, while the worker is away from its safepoint.
  /// What it has of its open range.
  virtual void record(const Serializer& serializer, Segment& to) const;
  /// What it has kept of earlier ranges too.
  void record_past(const Serializer& serializer, RankSnapshot& to) const;

 protected:
  Slicer(const JobContext& context, int worker, WorkerDevice device);

  std::optional<Piece> next_piece();
  /// Hands over the result of what the worker has finished between these cuts.
  void settle(const std::pair<Cut, Cut>& cuts);
  virtual CostSamples take_cost_samples() { return {}; }
  /// May keep finished partial results back, to settle them later.
  virtual void withhold(std::vector<PartialResult>& /*partials*/) {}

  /// Goes left until the piece is small enough, and leaves each right part where thieves can get
  /// it.
  void descend(Piece& piece, std::uint64_t most_items);
  /// One such step. False where the piece does not split.
  bool go_left(Piece& piece);
  /// The leftmost leaf of `unwalked_`, which is kept from right to left.
  Piece next_leaf();
  void compute_batch();
  void fold_results();
  /// Leaves the worker's safepoint for as long as `compute` takes.
  template <class Compute>
  void away(const Compute& compute) {
    if (context_.safepoints == nullptr) return compute();
    Safepoints::Safepoint* const safepoint = &(*context_.safepoints)[worker_];
    safepoint->unlock();
    const std::unique_ptr<Safepoints::Safepoint, void (*)(Safepoints::Safepoint*)> back(
        safepoint, [](Safepoints::Safepoint* own) { own->lock(); });
    compute();
  }
  /// All that the executor has computed is in the fold.
  void note_folded() { best_done_ = executor().best_offered(); }

  /// To be called with a piece in hand, so that a lender never gives away its last.
  void poll_if_due();
  void poll();
  /// Books and returns the seconds since the last lap, which went into a piece.
  double lap(Activity done = &TimeAccount::compute_seconds);
  /// The same for time that went into getting one.
  void lap_of_splits() {
    lap(context_.work.user_splits ? &TimeAccount::split_seconds : &TimeAccount::overhead_seconds);
  }
  /// The same for a walk.
  double lap_of_steps(std::uint64_t steps);

  const JobContext& context_;
  int worker_;
  WorkerDevice device_;
  Fold fold_;
  /// In the stack, when the piece in hand was still there.
  std::uint64_t items_left_ = 0;
  std::vector<Piece> parts_;
  std::vector<Piece> unwalked_;
  std::vector<Piece> batch_;
  /// Null but while the worker is away to split it.
  const Piece* splitting_ = nullptr;
  double lap_began_ = 0;
  std::uint64_t pieces_ = 0;

 private:
  void take_held();
  void pass(Activity done);
  void keep_batch();
  void compute_on_cpu();
  /// Into `parts_`.
  bool split(Piece& piece);

  CutMaker cuts_;
  TimeCounter& counter_;
  /// Pieces whose results the executor holds back, and which so count as open in a snapshot.
  std::vector<Piece> held_pieces_;
  /// What has been taken of the executor's tally, since a snapshot cannot read one that is in use.
  Opaque saved_tally_;
  double held_until_ = 0;
  double best_done_ = no_score;
  std::uint64_t left_order_ = 0;
  std::vector<Opaque> results_;
  double busy_seconds_ = 0;
  double longest_seconds_ = 0;
};

/// For pieces that have a size.
std::unique_ptr<Slicer> slicer_by_size(const JobContext& context, int worker, WorkerDevice device);
/// For those that also need data.
std::unique_ptr<Slicer> slicer_with_data(const JobContext& context, int worker,
                                         WorkerDevice device);
/// For pieces that have no size.
std::unique_ptr<Slicer> slicer_by_steps(const JobContext& context, int worker, WorkerDevice device);
/// For an executor that explores a tree on its device.
std::unique_ptr<Slicer> slicer_of_frontier(const JobContext& context, int worker,
                                           WorkerDevice device);

}  // namespace rivno::detail
