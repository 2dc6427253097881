// The bytes of a file or a pipe, which are unpacked on the way if they are in gzip's format.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace cli {

/// Every failure is a `UsageError`.
class InputFile {
 public:
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// The next bytes, which stay until they are skipped. There are none only at the end.
  std::string_view peek();
  void skip(std::size_t count) { unread_.remove_prefix(count); }

  /// What is wrong with a gzip file, if anything. Its checksum is at its end, so this reads the
  /// rest and drops it.
  [[nodiscard]] std::optional<std::string> find_damage() const;

 private:
  [[nodiscard]] std::optional<std::string> failure() const;

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_;
  std::string_view unread_;
};

}  // namespace cli
