#include "paths.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace rivno::detail {

bool is_same_file(const std::string& one, const std::string& other) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (one.empty() || other.empty() || fs::is_other(one, ignored)) return false;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(one), ignored);
  return fs::equivalent(one, other, ignored) ||
         (!resolved.empty() && resolved == fs::weakly_canonical(fs::absolute(other), ignored));
}

std::optional<std::string> why_unwritable(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const bool existed = fs::exists(fs::symlink_status(path, ignored));
  // Opening and closing a pipe would send its reader away.
  const bool is_writable = fs::is_fifo(path, ignored) ? access(path.c_str(), W_OK) == 0
                                                      : bool(std::ofstream(path, std::ios::app));
  if (!is_writable) return std::strerror(errno);
  if (!existed) fs::remove(path, ignored);
  return std::nullopt;
}

}  // namespace rivno::detail
