// A text file that a user wrote, line by line, with errors that say where.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "command_line.hpp"
#include "input_file.hpp"

namespace cli {

/// Quotes and shortens a word of the input for an error message. It escapes all but printable
/// ASCII, since a terminal might obey or hide other bytes.
std::string shown(std::string_view word);

/// The system's reason, or nothing if the file can be written. It leaves the file as it is.
std::optional<std::string> why_unwritable(const std::string& path);

/// Reads pipes and gzip files too. Every failure is a `UsageError`.
class TextFile {
 public:
  /// The limit keeps a file that is not text from filling the memory.
  TextFile(std::string path, std::size_t most_line_bytes);

  /// Without its LF or CRLF or a byte-order mark, and valid until the next call.
  std::optional<std::string_view> next_line();

  /// For a binary part of the file: the next `count` bytes, or fewer where it ends.
  std::string next_bytes(std::size_t count);

  /// Makes `next_line` give its last line again.
  void put_back() { repeats_ = true; }

  /// The number of the last line that was read, from 1.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

  /// "PATH:LINE: cause", unless the true cause is a damaged gzip file. Read no more after this.
  [[nodiscard]] UsageError error(std::string_view cause) const;

 private:
  InputFile file_;
  std::size_t most_line_bytes_;
  std::string line_;
  bool repeats_ = false;
  std::int64_t line_number_ = 0;
};

}  // namespace cli
