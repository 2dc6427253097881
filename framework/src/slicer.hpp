// One worker's progress through its own stack, a timed slice at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <rivno/balancer/fold.hpp>
#include <rivno/balancer/grain.hpp>
#include <vector>

#include "exchange.hpp"
#include "pool.hpp"

namespace rivno::detail {

/// A lane, and how it likes to be fed.
struct Executor {
  std::unique_ptr<Lane> lane;
  Appetite appetite = cpu_appetite;
  /// Pieces in one call, where the job fixes their size.
  std::size_t batch_pieces = 1;
};

/// Which workers may call MPI.
enum class Pollers : std::uint8_t { all, leader, none };

/// What the workers of one job on one rank share.
struct Workshop {
  Work& work;
  Pool& pool;
  Exchange& exchange;
  JobShape shape;
  Pollers pollers = Pollers::all;
  /// Not where there is nobody to answer and no progress to show.
  bool polls_while_busy = true;
  double spin_seconds = 0;
  /// A worker's even share of the items.
  double share = 0;
  /// From the last run of this work; 0 where there is nothing to go by.
  double trusted_item_seconds = 0;
  Grain::Rule grain_rule = Grain::Rule::automatic;

  [[nodiscard]] bool polls(int worker) const {
    return pollers == Pollers::all || (pollers == Pollers::leader && worker == 0);
  }
};

class Slicer final : private Pace {
 public:
  Slicer(const Workshop& shop, int worker, Executor executor);

  /// False when the worker's stack is empty.
  bool slice();
  /// The stack has new work.
  void restart();
  /// The worker has spent time on something else since the last slice.
  void resume();

  [[nodiscard]] double busy_seconds() const { return busy_seconds_; }
  [[nodiscard]] double longest_seconds() const { return longest_seconds_; }
  [[nodiscard]] std::uint64_t pieces() const { return pieces_; }
  [[nodiscard]] double worst_item_seconds() const { return grain_.worst_item_seconds(); }
  Lane& lane() { return *executor_.lane; }

 private:
  std::optional<Piece> next_piece();
  void slice_by_size(Piece piece);
  void slice_by_steps(Piece piece);
  void descend(Piece& piece, std::uint64_t most_items);
  void walk_leaves(Piece piece);
  bool renew() override;
  void begin_steps(std::uint64_t steps);
  void hand_over_rows();
  void compute_batch();
  void fold_results();
  void poll_if_due();
  /// The seconds since the last lap, which count as the user's if `busy`.
  double lap(bool busy = true);

  const Workshop& shop_;
  int worker_;
  Executor executor_;
  GrainControl grain_;
  StepControl steps_;
  Fold fold_;
  CutMaker cuts_;

  std::uint64_t left_order_ = 0;
  std::uint64_t items_left_ = 0;
  std::uint64_t steps_allowed_ = 0;
  bool walking_ = false;
  /// When thieves could last see all of this worker's pieces, and when one last wanted any.
  double shown_at_ = 0;
  double wanted_at_ = 0;
  double rows_handed_at_ = 0;
  std::vector<Piece> parts_;
  std::vector<Piece> unwalked_;
  std::vector<Piece> batch_;
  std::vector<Opaque> results_;

  double lap_began_ = 0;
  double busy_seconds_ = 0;
  double longest_seconds_ = 0;
  std::uint64_t pieces_ = 0;
};

}  // namespace rivno::detail
