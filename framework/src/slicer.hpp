// One worker's progress through its own stack, a timed slice at a time. Each kind of work has its
// own way to cut a slice; this is what they share.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <rivno/balancer/fold.hpp>
#include <rivno/balancer/grain.hpp>
#include <vector>

#include "checkpoint/desks.hpp"
#include "exchange.hpp"
#include "executor.hpp"
#include "experience.hpp"
#include "pool.hpp"
#include "profile/job_notes.hpp"
#include "profile/timesheet.hpp"
#include "values/sample.hpp"

namespace rivno::detail {

/// Which workers may call MPI.
enum class Pollers : std::uint8_t { all, leader, none };

/// What the workers of one job on one rank share.
struct Workshop {
  Work& work;
  Pool& pool;
  Exchange& exchange;
  const JobShape& shape;
  const Experience& experience;
  Timesheets& timesheets;
  Pollers pollers = Pollers::all;
  /// Not where there is nobody to answer and no progress to show.
  bool polls_while_busy = true;
  /// The job's items, or this rank's where it has its own, over the worth of their workers.
  double items_a_thread = 0;
  Grain::Rule grain_rule = Grain::Rule::automatic;
  /// Null for a job without data.
  Freight* freight = nullptr;
  /// Null for a job of which no snapshots are taken.
  Desks* desks = nullptr;
  /// Null unless the program is observed.
  JobNotes* notes = nullptr;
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
  /// It is blocked, and `slice` is not worth a try yet. The workers' bell rings when that may have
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
  Lane& lane() { return *executor_.lane; }

  /// Where the work tallies, at the job's end.
  Opaque take_tally() { return shop_.work.merge(std::move(bank_), lane().take_tally()); }

  // For a snapshot, while the worker is away from its desk.
  /// What it has of its open stretch.
  virtual void record(const Scribe& scribe, Segment& to) const;
  /// What it has kept of earlier stretches too.
  void record_past(const Scribe& scribe, Share& to) const;

 protected:
  Slicer(const Workshop& shop, int worker, Executor executor);

  std::optional<Piece> next_piece();
  /// Hands over the result of what the worker has finished between these cuts.
  void settle(const std::pair<Cut, Cut>& cuts);
  virtual Findings take_findings() { return {}; }
  /// May keep finished spans back, to settle them later.
  virtual void withhold(std::vector<Span>& /*spans*/) {}

  /// Goes left until the piece is small enough, and leaves each right part where thieves can get
  /// it.
  void descend(Piece& piece, std::uint64_t most_items);
  /// One such step. False where the piece does not split.
  bool go_left(Piece& piece);
  /// The leftmost leaf of `unwalked_`, which is kept from right to left.
  Piece next_leaf();
  void compute_batch();
  void fold_results();
  /// Leaves the worker's desk for as long as `compute` takes.
  template <class Compute>
  void away(const Compute& compute) {
    if (shop_.desks == nullptr) return compute();
    Desks::Desk* const desk = &(*shop_.desks)[worker_];
    desk->unlock();
    const std::unique_ptr<Desks::Desk, void (*)(Desks::Desk*)> back(
        desk, [](Desks::Desk* own) { own->lock(); });
    compute();
  }
  /// All that the lane has computed is in the fold.
  void note_folded() { best_done_ = lane().best_offered(); }

  /// To be called with a piece in hand, so that a lender never gives away its last.
  void poll_if_due();
  void poll();
  /// Books and returns the seconds since the last lap, which went into a piece.
  double lap(Activity done = &TimeAccount::compute_seconds);
  /// The same for time that went into getting one.
  void lap_of_splits() {
    lap(shop_.work.user_splits ? &TimeAccount::split_seconds : &TimeAccount::overhead_seconds);
  }
  /// The same for a walk.
  double lap_of_steps(std::uint64_t steps);

  const Workshop& shop_;
  int worker_;
  Executor executor_;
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
  Timesheet& timesheet_;
  /// Pieces whose results the lane holds back, and which so count as open in a snapshot.
  std::vector<Piece> held_pieces_;
  /// What has been taken of the lane's tally, since a snapshot cannot read one that is in use.
  Opaque bank_;
  double held_until_ = 0;
  double best_done_ = no_score;
  std::uint64_t left_order_ = 0;
  std::vector<Opaque> results_;
  double busy_seconds_ = 0;
  double longest_seconds_ = 0;
};

/// For pieces that have a size.
std::unique_ptr<Slicer> slicer_by_size(const Workshop& shop, int worker, Executor executor);
/// For those that also need data.
std::unique_ptr<Slicer> slicer_with_data(const Workshop& shop, int worker, Executor executor);
/// For pieces that have no size.
std::unique_ptr<Slicer> slicer_by_steps(const Workshop& shop, int worker, Executor executor);
/// For a lane that explores a tree on its device.
std::unique_ptr<Slicer> slicer_of_frontier(const Workshop& shop, int worker, Executor executor);

}  // namespace rivno::detail
