// The records of a checkpoint, which docs/checkpoints.md describes. Every later release must read
// them. Those of version 1 have the same fields, but end earlier.
#pragma once

#include <limits>
#include <optional>
#include <rivno/detail/archive.hpp>
#include <rivno/interval.hpp>
#include <string>

#include "balancer/protocol/message.hpp"
#include "base/blocks.hpp"
#include "values/sample.hpp"

namespace rivno::detail {

enum class RecordKind : std::uint8_t {
  identity = 1,
  result,
  failure,
  rows,
  remains,
  witness,
  arguments,
  discard,
};

/// What tells one run's problem from another's.
struct Identity {
  std::string task;
  std::uint64_t root = 0;
  /// The task's fingerprint, and the options that shape its result.
  std::uint64_t parameters = 0;
  MergeMode mode = MergeMode::ordered;
  /// A fixed grain, where that shapes the merge tree.
  std::uint64_t grain = 0;

  struct Inputs {
    /// Of a `map` or a `transform`.
    std::uint64_t items = 0;
    /// Hashes of the program's arguments, and of all that `from_root` has returned so far.
    std::uint64_t arguments = 0;
    std::uint64_t root_values = 0;
    /// A `DataDigest`.
    Bytes data;
  };
  /// Version 1 has none.
  std::optional<Inputs> inputs;
  /// From `RootValues`. The record has this field only where it is not empty.
  Bytes kept_root_values{};
};

/// Version 1 does not say what limit a run had.
inline constexpr double unknown_time_limit = std::numeric_limits<double>::infinity();

struct SavedResult {
  SharedState shared_state;
  /// Empty for no result at all.
  std::optional<ByteView> value;
  double time_limit = unknown_time_limit;
};

struct SavedFailure {
  Failure failure;
  double time_limit = unknown_time_limit;
  /// How many rows the sink had had. Version 1 saved only those.
  std::optional<std::uint64_t> rows_passed{};
};

struct SavedBlock {
  Interval items;
  /// It begins with the first item.
  ByteView rows;
};

struct Remains {
  Snapshot snapshot;
  bool on_gpus = false;
};

// A record's contents. Views lead into `contents`, and what is malformed throws std::length_error.
Bytes encode(const Identity& identity);
Bytes encode(const SavedResult& result);
Bytes encode(const SavedFailure& failure);
Bytes encode(const SavedBlock& block);
Bytes encode(const Remains& remains);
Bytes encode(const Sample& witness);
Identity decode_identity(ByteView contents);
SavedResult decode_result(ByteView contents);
SavedFailure decode_failure(ByteView contents);
SavedBlock decode_rows(ByteView contents);
Remains decode_remains(ByteView contents);
Sample decode_witness(ByteView contents);

/// Takes the contents of a record of version 1, which does not state their length.
ByteView take_version_1(RecordKind kind, Reader& reader);

void require_well_formed(bool holds);

}  // namespace rivno::detail
