// What the compiled runtime computes with, on a CPU thread or on a GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <rivno/context.hpp>
#include <rivno/detail/piece.hpp>
#include <rivno/detail/step_counter.hpp>
#include <span>
#include <string>
#include <vector>

namespace rivno::detail {

/// The rest of the job, to an executor that keeps a commutative tree's open nodes on its device.
class Frontier {
 public:
  virtual ~Frontier() = default;

  /// Appends some of the pieces that wait in the worker's stack.
  virtual void take(std::vector<Piece>& pieces) = 0;
  /// Puts pieces there, where thieves can reach them.
  virtual void give(std::span<Piece> pieces) = 0;
  /// Someone wants work, and the stack has none.
  virtual bool is_wanted() = 0;
  /// Counts a launch. False when the job has stopped.
  virtual bool go_on(std::uint64_t nodes) = 0;

  /// A snapshot waits for `pause_for_snapshot`.
  virtual bool is_snapshot_due() { return false; }
  /// Takes the result so far and copies of the open nodes. With no nodes, it puts the snapshot off.
  virtual void pause_for_snapshot(Opaque /*found*/, std::vector<Piece>&& /*open*/) {}
};

/// Limits the memory of the rows that an executor of a stream makes.
struct RowMeter {
  /// The executor stops with the row that brings this to 0.
  std::uint64_t bytes_left = 0;
  std::uint64_t last_row_bytes = 0;
  /// What it has then left undone of its piece.
  std::optional<Piece> rest;
};

/// What one worker computes with: a CPU thread's loop over the user's types, or a GPU stream.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Appends one result for each piece of the batch. A piece's result may be empty, and be part of
  /// another in the batch instead. Unless the job is reproducible, it may also be held back.
  virtual void compute(std::span<const Piece> batch, std::vector<Opaque>& results) = 0;

  /// What has been held back on the device since the last result.
  virtual Opaque take_held() { return {}; }

  /// Where pieces have no size: goes depth first through `pieces` until `counter` stops it, merging
  /// into `total`. Appends what is unfinished to `rest`. Both are from left to right.
  virtual void walk(std::span<const Piece> pieces, StepCounter& counter, Opaque& total,
                    std::vector<Piece>& rest);

  /// Where `GpuOffer::explores`: the result of `piece` and of all that it takes, less what it
  /// gives.
  virtual Opaque explore(Piece piece, Frontier& frontier);

  /// Where `Work::tallies`: the worker's accumulator. It then starts another if it must.
  virtual Opaque take_tally() { return {}; }
  /// Starts that one now.
  virtual void start_tally() {}

  void attach(int rank, int worker, AtomicSharedState& shared) {
    context_.shared_ = &shared;
    context_.rank_ = rank;
    context_.worker_ = worker;
  }

  /// Null where rows have no limit.
  RowMeter* row_meter = nullptr;

  /// The best score with which this executor has improved the bound.
  [[nodiscard]] double best_offered() const { return context_.best_offered_; }

  /// The data of the next batch, which has one piece.
  void bind(std::span<const Binding> bindings) { context_.bindings_ = bindings; }

 protected:
  Context& context() { return context_; }
  [[nodiscard]] AtomicSharedState& shared() const { return *context_.shared_; }
  [[nodiscard]] std::span<const Binding> bindings() const { return context_.bindings_; }
  Context& context_at(SplitPath path) {
    context_.path_ = path;
    return context_;
  }

 private:
  Context context_;
};

/// The GPUs that a rank can see, in its own numbering.
struct GpuList {
  std::vector<std::string> identities;
  /// Why there are none.
  std::string absence;
};

/// The executors on one GPU, or the reason why there are none.
struct GpuOffer {
  std::vector<std::unique_ptr<Executor>> executors;
  std::string name;
  /// How many items fill an executor's part of the device.
  std::uint64_t width = 0;
  /// How many pieces one launch can cover.
  std::size_t batch_pieces = 1;
  /// In CPU threads, until its speed has been measured.
  double weight = 0;
  bool explores = false;
  std::string obstacle;
  /// The user probably meant the GPU to be used.
  bool deserves_warning = false;
};

}  // namespace rivno::detail
