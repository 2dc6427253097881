#include "input_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "command_line.hpp"

namespace cli {
namespace {

constexpr unsigned buffer_bytes = 1 << 16;

std::string unreadable(const std::string& path, std::string_view cause) {
  return fmt::format("cannot read '{}': {}", path, cause);
}

}  // namespace

InputFile::InputFile(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) throw UsageError(unreadable(path_, std::strerror(errno)));
  buffer_.resize(buffer_bytes);
}

std::string_view InputFile::peek() {
  if (!unread_.empty()) return unread_;
  const int count = gzread(file_.get(), buffer_.data(), buffer_bytes);
  if (const auto text = failure()) throw UsageError(*text);
  unread_ = {buffer_.data(), static_cast<std::size_t>(count)};
  return unread_;
}

std::optional<std::string> InputFile::find_damage() const {
  if (gzdirect(file_.get()) != 0) return std::nullopt;
  std::vector<char> dropped(buffer_bytes);
  while (gzread(file_.get(), dropped.data(), buffer_bytes) > 0) {
  }
  return failure();
}

std::optional<std::string> InputFile::failure() const {
  const int system_code = errno;
  int code = Z_OK;
  gzerror(file_.get(), &code);
  switch (code) {
    case Z_OK:
      return std::nullopt;
    case Z_ERRNO:
      return unreadable(path_, std::strerror(system_code));
    case Z_BUF_ERROR:
      return unreadable(path_, "the gzip file is cut short; download or copy it again");
    case Z_DATA_ERROR:
      return unreadable(path_, "the gzip file is corrupt; download or copy it again");
    default:
      return unreadable(path_, zError(code));
  }
}

}  // namespace cli
