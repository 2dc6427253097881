// One try at one item of a `map` or a `transform`.
#pragma once

#include <rivno/detail/guard.hpp>
#include <rivno/detail/row_stream.hpp>
#include <string>

#include "balancer/protocol/message.hpp"
#include "fork_server.hpp"

namespace rivno::detail {

struct Attempt {
  enum class Ending : std::uint8_t { done, threw, died, timed_out };

  Ending ending = Ending::done;
  /// A piece's result with the item's row, which may be an Outcome that has failed. Without one,
  /// `error` says what went wrong.
  Opaque result{};
  /// The row's memory, where that varies.
  std::uint64_t bytes = 0;
  /// For an exception, the whole text with which the run would fail.
  std::string error{};
  ChildEnding death{};
  /// The process died before it came to any item.
  bool was_starting = false;
};

/// Computes one item of `piece` on this thread, with an executor from `RowStream::open_plain`.
Attempt attempt_item(const RowStream& stream, Executor& plain, const Piece& piece,
                     std::int64_t item, int rank);

/// It fails a run with exactly its text. To a checkpoint that computes a saved item again, it is
/// like any exception of the item's.
struct ItemFailure : Failure, OperatorError {
  explicit ItemFailure(const std::string& whole_text)
      : Failure{whole_text}, OperatorError("an item", {}, whole_text) {}
};

}  // namespace rivno::detail
