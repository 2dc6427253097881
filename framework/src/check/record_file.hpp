// The file of `--record`, which docs/checks.md describes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <rivno/split_path.hpp>
#include <span>
#include <string>
#include <vector>

#include "values/value_tree.hpp"

namespace rivno::detail {

/// What is known of a split path beyond its turns.
struct PathAncestry {
  /// Of a path whose last turn is to the left.
  static SplitPath above_left(SplitPath path) {
    const std::uint64_t top = path.turns_ & 1U;
    path.turns_ = (path.turns_ ^ top * SplitPath::crc64_polynomial) >> 1 | top << 63;
    --path.depth_;
    return path;
  }
  static auto key(SplitPath path) { return std::pair(path.depth_, path.turns_); }
};

/// One intermediate result.
struct LogEntry {
  enum class Of : std::uint8_t { result, output, bound };

  [[nodiscard]] auto name() const { return std::pair(PathAncestry::key(path), of); }
  /// Larger pieces come first, and are the last to be left out.
  [[nodiscard]] auto rank() const { return std::pair(~items, name()); }
  [[nodiscard]] std::size_t file_bytes() const { return 34 + value.size(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(path, items, of, is_abridged, value);
  }

  SplitPath path;
  /// Where pieces have no size, its leaves.
  std::uint64_t items = 0;
  Of of = Of::result;
  bool is_abridged = false;
  ValueTree value{};
};

/// What tells one run's problem from another's.
struct RecordedProblem {
  std::uint64_t task = 0;
  std::uint64_t root = 0;
  std::uint64_t parameters = 0;
  std::uint64_t grain = 0;
};

struct RecordedRun {
  std::string name;
  RecordedProblem problem;
  /// None for a run that was cut short.
  std::vector<LogEntry> entries{};
};

struct Recording {
  /// Later runs are counted, and not kept.
  static constexpr std::uint64_t most_runs = 1 << 16;
  static constexpr std::size_t most_name_bytes = 100;
  /// For a run's entries. It falls from run to run, so that the sum is bounded.
  static std::size_t budget_bytes(std::uint64_t run);

  std::uint64_t all_runs = 0;
  /// By their place among the program's runs, from 0.
  std::map<std::uint64_t, RecordedRun> runs;
};

// These throw Error with what is wrong with the file, as the rest of a sentence. A failed read
// throws std::system_error.
Bytes load_record_file(const std::filesystem::path& path);
Recording parse_recording(std::span<const std::byte> file);
/// Before the program's runs: the file is an old record or absent, and can be written.
void claim_record_file(const std::filesystem::path& path);
/// An old file stays whole until the new one is.
void save_recording(const Recording& recording, const std::filesystem::path& path);

}  // namespace rivno::detail
