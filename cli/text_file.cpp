#include "text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "files/paths.hpp"

namespace cli {
namespace {

UsageError unreadable(const std::string& path) {
  return UsageError{fmt::format("cannot read '{}': {}", path, std::strerror(errno))};
}

}  // namespace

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
    : path_(std::move(path)),
      most_line_bytes_(most_line_bytes),
      buffer_(new char[most_line_bytes + 1]) {
  file_.open(path_, std::ios::binary);
  if (!file_) throw unreadable(path_);
}

std::optional<std::string_view> TextFile::next_line() {
  if (std::exchange(repeats_, false)) return line_;
  file_.getline(buffer_.get(), static_cast<std::streamsize>(most_line_bytes_ + 1));
  if (file_.bad()) throw unreadable(path_);
  if (file_.gcount() == 0) return std::nullopt;
  ++line_number_;
  const bool took_line_feed = file_.good();
  std::string_view line(buffer_.get(), file_.gcount() - (took_line_feed ? 1 : 0));
  if (line.find('\0') != std::string_view::npos) {
    throw error("this is not ASCII or UTF-8 text; unpack it, or save it as UTF-8");
  }
  if (file_.fail()) throw error(fmt::format("the line is over {} bytes", most_line_bytes_));
  // On any line, since files get joined with cat.
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  while (line.ends_with('\r')) line.remove_suffix(1);
  if (line.find('\r') != std::string_view::npos) {
    throw error("a carriage return is inside the line; end lines with LF or CRLF");
  }
  line_ = line;
  return line;
}

UsageError TextFile::error(std::string_view cause) const {
  return UsageError{
      fmt::format("{}:{}: {}", path_, std::max<std::int64_t>(line_number_, 1), cause)};
}

}  // namespace cli
