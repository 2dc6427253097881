// A checkpoint file is a header and a log of records, in which later ones replace earlier ones.
// Its index says where those that still count are.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/posix_file.hpp"
#include "format.hpp"

namespace rivno::detail {

inline constexpr std::uint32_t checkpoint_version = 2;

/// Only the records that it covers belong to the checkpoint, so writing it commits them.
struct CheckpointHeader {
  static constexpr std::uint64_t bytes = 37;

  /// Takes in records that are appended to the file.
  void cover(ByteView records);

  /// Where the last record ends.
  std::uint64_t end = bytes;
  std::uint64_t checksum = 0;
  bool program_ended = false;
};

Bytes encode(const CheckpointHeader& header);
void append_record(Bytes& to, RecordKind kind, std::uint64_t run, ByteView contents);

/// The places of records' contents.
struct SavedRun {
  [[nodiscard]] bool has_ended() const { return result || failure; }

  FileRange identity;
  std::optional<FileRange> result, failure, remains, witness;
  std::vector<std::pair<Interval, FileRange>> rows;
};

struct CheckpointIndex {
  /// Shows each record that counts, in an order in which they can be written again.
  void list(const std::function<void(RecordKind, std::uint64_t run, FileRange)>& visit) const;

  std::uint32_t version = checkpoint_version;
  CheckpointHeader header;
  /// By their place among the program's runs, from 0.
  std::map<std::uint64_t, SavedRun> runs;
  /// The program's arguments as text, by their hash.
  std::map<std::uint64_t, FileRange> arguments;
};

using ReadRange = std::function<Bytes(FileRange)>;

// These two throw Error with what is wrong with the file, as the rest of a sentence.
CheckpointIndex read_index(const ReadRange& read, std::uint64_t file_bytes);
/// Of the records that `header` covers, whatever the file's own header says.
CheckpointIndex read_index(const ReadRange& read, const CheckpointHeader& header);

}  // namespace rivno::detail
