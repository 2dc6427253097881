// Keeps the ranks of an earlier start of `rivno run`, which may only be frozen or cut off, from
// damaging a file that the current start uses.
//
// A restart copies the file and renames the copy, so that old ranks write to a file with no name.
// That leaves their own renames. Each start has a token, which is a file that `rivno run` removes
// before the next start. A rank checks its token after it has made a draft, and the next start
// removes all older drafts before it opens the file. So an old rename comes before that, or fails.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace rivno::detail {

struct Fence {
  /// Nothing unless `rivno run` started this process.
  static std::optional<Fence> of_process();

  [[nodiscard]] bool is_restart() const { return start > 1; }
  [[nodiscard]] std::filesystem::path token() const;
  /// Call it after opening the file or making a draft, and before writing either. It throws
  /// std::runtime_error, with the rest of a sentence about the file, if a later start has begun.
  void check() const;

  /// The name under which this start writes the file anew.
  [[nodiscard]] std::filesystem::path draft_of(const std::filesystem::path& file) const;
  /// Call it before opening the file.
  void remove_older_drafts(const std::filesystem::path& file) const;

  std::filesystem::path state;
  std::uint64_t job = 0;
  std::uint64_t start = 0;
};

/// The number in an environment variable, or 0.
std::uint64_t number_in_variable(const char* name);

}  // namespace rivno::detail
