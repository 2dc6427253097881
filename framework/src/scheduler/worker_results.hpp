// Brings an executor's results to its slicer's fold. An executor may hold them back: in a tally, or
// on its GPU. A snapshot cannot read those, so their pieces are kept, and count as open in it.
#pragma once

#include <rivno/detail/work.hpp>

#include "balancer/pool/slicer.hpp"

namespace rivno::detail {

class WorkerResults {
 public:
  /// `serializer` is null unless snapshots are taken.
  WorkerResults(const Work& work, Executor& executor, Slicer& slicer, const Serializer* serializer)
      : work_(work), executor_(executor), slicer_(slicer), serializer_(serializer) {}

  /// Takes the results of the slicer's batch.
  void add(std::vector<Opaque>& results, double now);
  /// Takes the result of all that the executor has computed since the last one.
  void add_all(Opaque result);
  /// Takes what the executor has held back, for the fold or into the saved tally.
  void flush();
  /// Where the work tallies, at the job's end.
  Opaque take_tally() { return work_.merge(std::move(saved_tally_), executor_.take_tally()); }

  // For a snapshot, at a safepoint.
  /// What the worker has of its open range.
  void record(Segment& to) const;
  /// What it has kept of earlier ranges too.
  void record_past(RankSnapshot& to) const;

 private:
  void keep_batch(double now);

  const Work& work_;
  Executor& executor_;
  Slicer& slicer_;
  const Serializer* serializer_;
  std::vector<Piece> held_pieces_;
  Opaque saved_tally_;
  double held_until_ = 0;
  /// The best score that a piece whose result is no longer held has offered.
  double best_done_ = no_score;
};

}  // namespace rivno::detail
