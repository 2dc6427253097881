// A worker's child process, which computes its items.
//
// The worker sends a piece's inputs, and the child appends each row to memory that they share. So
// a piece of many items costs one exchange, and a crash loses no row that was finished.
#pragma once

#include <optional>
#include <rivno/detail/work.hpp>

#include "attempt.hpp"
#include "fork_server.hpp"

namespace rivno::detail {

/// All that a child of the fork server does.
void serve_items(Work& work, int rank, ChildSocket socket, std::span<std::byte> memory);

/// It has a child from its first `run` on, and gets another when that one dies.
class ItemProcess : boost::noncopyable {
 public:
  struct TimeLimit {
    /// For one item; 0 is no limit.
    double seconds = 0;
    /// It holds for `make_workspace` too.
    bool covers_start = false;
  };

  ItemProcess(ForkServer& server, Work& work, TimeLimit limit);
  /// The child destroys its workspace first.
  ~ItemProcess();

  /// Tries some of `items` from the left, which may be none. It stops after one that fails, after
  /// rows of `most_bytes`, and when `shared` wants no more. Work with no rows has the one item 0,
  /// which is the whole piece and gives no result.
  std::vector<Attempt> run(const Piece& piece, Interval items, std::uint64_t most_bytes,
                           const AtomicSharedState& shared);

 private:
  class Watch;

  /// False where the child has died, or must be killed.
  bool exchange(const Piece& piece, Interval items, std::uint64_t most_bytes, Watch& watch,
                Bytes& large_record);
  void read_records(std::span<const std::byte> records, std::vector<Attempt>& attempts) const;
  /// Nothing where the child's death is not the doing of `item`.
  [[nodiscard]] std::optional<Attempt> blame_for(ChildEnding death, std::int64_t item,
                                                 const Watch& watch) const;

  ForkServer& server_;
  Work& work_;
  const RowStream* const stream_;
  const TimeLimit limit_;
  std::optional<ChildProcess> child_;
  // Of the present child.
  /// The items whose inputs it has.
  Interval held_;
  bool has_served_ = false;
};

}  // namespace rivno::detail
