#include "text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "files/paths.hpp"

namespace cli {

std::string shown(std::string_view word) {
  if (word.empty()) return "the end of the line";
  constexpr std::size_t most_bytes = 40;
  std::string text;
  for (const unsigned char byte : word.substr(0, most_bytes)) {
    text += byte >= ' ' && byte <= '~' ? std::string(1, byte) : fmt::format("\\x{:02x}", byte);
  }
  return fmt::format("'{}{}'", text, word.size() > most_bytes ? "..." : "");
}

std::optional<std::string> why_unwritable(const std::string& path) {
  return rivno::detail::why_unwritable(path);
}

TextFile::TextFile(std::string path, std::size_t most_line_bytes)
    : file_(std::move(path)), most_line_bytes_(most_line_bytes) {}

std::optional<std::string_view> TextFile::next_line() {
  if (std::exchange(repeats_, false)) return line_;
  if (file_.peek().empty()) return std::nullopt;
  ++line_number_;
  line_.clear();
  for (bool has_ended = false; !has_ended && line_.size() <= most_line_bytes_;) {
    const std::string_view more = file_.peek();
    const std::size_t end = more.find('\n');
    line_ += more.substr(0, end);
    has_ended = more.empty() || end != std::string_view::npos;
    file_.skip(end == std::string_view::npos ? more.size() : end + 1);
  }
  if (line_.find('\0') != std::string::npos) {
    throw error("this is not ASCII or UTF-8 text; unpack it, or save it as UTF-8");
  }
  if (line_.size() > most_line_bytes_) {
    throw error(fmt::format("the line is over {} bytes", most_line_bytes_));
  }
  // On any line, since files get joined with cat.
  if (line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
  while (line_.ends_with('\r')) line_.pop_back();
  if (line_.find('\r') != std::string::npos) {
    throw error("a carriage return is inside the line; end lines with LF or CRLF");
  }
  return line_;
}

std::string TextFile::next_bytes(std::size_t count) {
  std::string bytes;
  while (bytes.size() < count && !file_.peek().empty()) {
    const std::string_view more = file_.peek().substr(0, count - bytes.size());
    bytes += more;
    file_.skip(more.size());
  }
  return bytes;
}

UsageError TextFile::error(std::string_view cause) const {
  return UsageError{file_.find_damage().value_or(
      fmt::format("{}:{}: {}", file_.path(), std::max<std::int64_t>(line_number_, 1), cause))};
}

}  // namespace cli
