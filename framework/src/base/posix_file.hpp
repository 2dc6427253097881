// An open file, with plain reads and writes at given places. Those work on every file system.
#pragma once

#include <sys/stat.h>

#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <filesystem>
#include <rivno/detail/opaque.hpp>
#include <span>

namespace rivno::detail {

struct FileRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Its functions throw std::system_error.
class PosixFile : boost::noncopyable {
 public:
  /// `flags` are those of `open`.
  PosixFile(const std::filesystem::path& path, int flags);
  ~PosixFile();

  [[nodiscard]] struct stat status() const;
  /// Fewer bytes where the file ends first.
  [[nodiscard]] Bytes read(FileRange range) const;
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void sync() const;
  void set_permissions(mode_t mode) const;
  /// False if someone else holds the lock. It lasts until the file is closed, and a forked child
  /// has no part in it.
  [[nodiscard]] bool try_lock() const;

 private:
  mutable int descriptor_;
};

}  // namespace rivno::detail
