// Takes the notes of one job on one rank, under `--stats`, `--report` or `--trace`.
#pragma once

#include <vector>

#include "profiler.hpp"
#include "scheduler/job_shape.hpp"

namespace rivno::detail {

/// Each worker writes only its own part, with no lock. Times are `now_seconds`.
class JobProfiler {
 public:
  /// With `has_costs`, all ranks' pieces are of one split tree, and have sizes.
  JobProfiler(Profiler& profiler, const JobShape& shape, const std::string& name, bool has_costs);

  /// A slice of `piece.items`, which a launch may have made up from pieces that follow `extent`.
  void note_piece(int worker, double began, LongPiece piece, Extent extent = {});
  void note_wait(int worker, double began, double ended);
  void note_steal(int worker, int lender);

  // For the exchange.
  [[nodiscard]] double clock() const;
  void note_loan(int lender, double lent_at);
  /// Once the workers have left. It has the observer's too.
  RankProfile take();

 private:
  struct alignas(64) Part {
    std::vector<Cost> costs;
    std::vector<LongPiece> longest;
    Track track;
    Arrows steals;
  };

  Profiler& profiler_;
  const JobShape& shape_;
  std::uint64_t name_;
  bool has_costs_;
  double began_;
  std::vector<Part> parts_;
  std::map<int, std::uint64_t> loans_;
};

}  // namespace rivno::detail
