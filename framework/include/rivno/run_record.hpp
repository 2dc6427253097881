// What a run cost.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rivno {

struct RunRecord {
  struct Rank {
    /// Workers: CPU threads, or one for each GPU.
    int threads = 0;
    int gpus = 0;
    /// Time in the user's operators, summed over the workers.
    double busy_seconds = 0;
    std::uint64_t pieces = 0;
    std::uint64_t messages = 0;
    std::uint64_t steals = 0;
  };

  std::string name;
  std::string balance;
  std::string backend;
  /// How many runs the record sums.
  std::uint64_t count = 0;
  /// From entry to return.
  double seconds = 0;
  std::vector<Rank> per_rank;

  /// Time in the user's operators over workers times `seconds`.
  [[nodiscard]] double efficiency() const;

  /// Sums runs. A name, strategy or back end that differs becomes "mixed".
  RunRecord& operator+=(const RunRecord& more);

  /// The `run` object of a bundled program's `--json`.
  [[nodiscard]] std::string json() const;
};

}  // namespace rivno
