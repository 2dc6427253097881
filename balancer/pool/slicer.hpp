// One worker's way through its own stack, a slice at a time. A slicer decides what to compute next,
// and merges the results. Its host computes: the runtime, the simulator or a test.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "balancer/core/fold.hpp"
#include "pool.hpp"

namespace rivno::detail {

class Slicer {
 public:
  class Host {
   public:
    virtual ~Host() = default;
    /// As `Problem::try_split`. A snapshot may be taken meanwhile.
    virtual bool try_split(const Piece& piece, std::vector<Piece>& parts) = 0;
    /// A range is about to be closed, so the fold must get any results that were held back.
    virtual void flush_results() {}
    virtual void settle(std::vector<PartialResult> partials) = 0;
    /// The job has failed or ended.
    [[nodiscard]] virtual bool is_stopping() const = 0;
    /// The run is to end early, with the results that it has.
    [[nodiscard]] virtual bool is_cut_short() const { return false; }
    /// Is told of each piece that is left out then.
    virtual void leave_out(const Piece& /*piece*/) {}
    /// When the worker last looked at its clock.
    [[nodiscard]] virtual double now() const = 0;
    /// Looks for messages. Unless it is `urgent`, only if no worker has done so lately.
    virtual void poll(bool urgent) = 0;
  };

  Slicer(Pool& pool, int worker, Host& host);
  virtual ~Slicer() = default;

  /// The stack has new work.
  virtual void restart() {}

  /// True if the worker stands aside, and has left its stack to the others.
  bool gives_up();
  /// Closes each range that is used up on the way. Nothing when the stack is empty.
  std::optional<Piece> next_piece();
  /// Goes left until the piece is small enough, and leaves each right part where thieves can get
  /// it.
  void descend(Piece& piece, std::uint64_t most_items);

  /// The pieces of the current slice, from left to right.
  std::vector<Piece> batch;
  /// Takes a result, which may be empty, for each piece of the batch, and clears both.
  void fold_results(std::vector<Opaque>& results);
  /// Takes the result of pieces whose boundaries do not matter.
  void fold_result(Opaque result) { fold_.add(std::move(result), left_order_, 0); }
  /// For a host that merges into it by itself.
  Opaque& total() { return fold_.total(); }

  // A walk through the batch's leaves, out of thieves' reach.
  void begin_leaves();
  [[nodiscard]] std::span<const Piece> unwalked() const { return unwalked_; }
  /// Moves the leftmost of those to the batch.
  void take_leaf();
  /// Once the batch has been folded: returns the rest to the stack.
  void end_leaves();

  /// For a snapshot: what the worker has of its open range. `held` are pieces whose results the
  /// host has not given to the fold yet.
  virtual void record(const Serializer& serializer, std::span<const Piece> held, Segment& to) const;

 protected:
  /// Hands over the results of what the worker has finished between these cuts, if there are any.
  void close(const std::optional<Cuts>& cuts);
  /// One step of `descend`. False where the piece does not split.
  bool go_left(Piece& piece);

  Pool& pool_;
  const int worker_;
  Host& host_;
  /// In the stack, when the last piece to be taken was still there.
  std::uint64_t items_left_ = 0;
  /// Null but while the host splits it.
  const Piece* splitting_ = nullptr;

 private:
  /// Into `parts_`.
  bool split(Piece& piece);

  Fold fold_;
  CutMaker cuts_;
  std::uint64_t left_order_ = 0;
  std::vector<Piece> parts_;
  /// From right to left.
  std::vector<Piece> unwalked_;
  std::uint64_t last_leaf_order_ = 0;
};

}  // namespace rivno::detail
