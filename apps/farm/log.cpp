#include "log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "run_fence.hpp"

namespace farm {
namespace {

// Two independent advisory locks on the log. The offsets only tell them apart.
constexpr off_t write_lock_byte = 0;
constexpr off_t farm_lock_byte = 1;

int lock_byte(const cli::Descriptor& file, int command, short type, off_t byte) {
  struct flock range{};
  range.l_type = type;
  range.l_start = byte;
  range.l_len = 1;
  return TEMP_FAILURE_RETRY(fcntl(file.get(), command, &range));
}

/// O_APPEND alone loses records over NFS. A lock also brings a host's cache up to date.
class WriteLock {
 public:
  WriteLock(const cli::Descriptor& file, const std::string& path) : file_(file) {
    if (lock_byte(file_, F_SETLKW, F_WRLCK, write_lock_byte) == 0) return;
    cli::checked(-1, fmt::format("cannot lock '{}', which needs a file system with locks", path));
  }
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock() { lock_byte(file_, F_SETLK, F_UNLCK, write_lock_byte); }

 private:
  const cli::Descriptor& file_;
};

void check_fence(const cli::Fence& fence, const std::string& path) try {
  fence.check();
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("the log '{}' {}", path, error.what()));
}

/// Replaces the log with a copy. That has a new heading, so no helper of an earlier start joins it.
void take_over(const cli::Fence& fence, const std::string& name) {
  namespace fs = std::filesystem;
  const fs::path path = fs::weakly_canonical(name);
  const fs::path draft = fence.draft_of(path);
  fence.remove_older_drafts(path);
  if (!fs::is_regular_file(path)) return;
  try {
    std::ofstream copy(draft, std::ios::binary);
    check_fence(fence, name);
    std::ifstream old(path, std::ios::binary);
    if (!old) cli::checked(-1, fmt::format("cannot read '{}'", name));
    std::string heading;
    std::getline(old, heading);
    std::istringstream first_line(heading);
    // It throws for a file that is not a log.
    static_cast<void>(History(first_line, name));
    copy << new_heading() << '\n';
    if (old.peek() != EOF) copy << old.rdbuf();
    copy.close();
    if (!copy || old.bad()) cli::checked(-1, fmt::format("cannot copy '{}'", name));
    fs::permissions(draft, fs::status(path).permissions());
    // The records that it replaces may be on the disk already.
    fsync(cli::Descriptor(open(draft.c_str(), O_RDONLY | O_CLOEXEC)).get());
    fs::rename(draft, path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace

Log::Log(std::string path, int flags, const std::string& advice)
    : path_(std::move(path)), write_error_(fmt::format("cannot write '{}'", path_)) {
  const std::string message = write_error_ + advice;
  file_ = cli::Descriptor(
      cli::checked(open(path_.c_str(), O_RDWR | O_APPEND | O_CLOEXEC | flags, 0666), message));
}

Log Log::claim(const std::string& path, bool resume, History& history) {
  const auto fence = cli::Fence::of_process();
  if (fence && fence->is_restart()) take_over(*fence, path);
  Log log(path, O_CREAT, "");
  if (fence) {
    check_fence(*fence, path);
    std::error_code exists;
    std::filesystem::create_symlink(std::filesystem::absolute(path),
                                    fence->state / cli::progress_file, exists);
  }
  if (!std::filesystem::is_regular_file(path)) {
    throw std::runtime_error(fmt::format("the log '{}' must be a regular file", path));
  }
  // This kind of lock outlasts the closing of the file's other descriptors.
  if (lock_byte(log.file_, F_OFD_SETLK, F_WRLCK, farm_lock_byte) != 0 &&
      (errno == EAGAIN || errno == EACCES)) {
    throw std::runtime_error(fmt::format("another rivno-farm is using '{}'", path));
  }
  if (!resume && std::filesystem::file_size(path) > 0) {
    throw std::runtime_error(
        fmt::format("'{}' exists; add --resume to go on with it, or remove it", path));
  }
  std::ifstream text(path, std::ios::binary);
  history = History(text, path);

  const WriteLock lock(log.file_, path);
  if (history.lacks_line_feed()) log.write_all("\n");
  log.drop_torn_line();
  log.heading_ = history.heading().empty() ? new_heading() : history.heading();
  if (history.heading().empty()) log.write_all(log.heading_ + '\n');
  return log;
}

Log Log::join(const std::string& path, const std::string& heading) {
  const std::string advice = " (every host must see the same log)";
  Log log(path, 0, advice);
  log.heading_.resize(heading.size());
  if (pread(log.file_.get(), log.heading_.data(), heading.size(), 0) < 0 ||
      log.heading_ != heading) {
    throw std::runtime_error(fmt::format("'{}' is not the file that rank 0 has{}", path, advice));
  }
  return log;
}

void Log::append(std::string line) {
  line += '\n';
  const WriteLock lock(file_, path_);
  // The last writer may have been killed in the middle of a line.
  drop_torn_line();
  write_all(line);
}

void Log::write_all(std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(cli::checked(write(file_.get(), bytes.data(), bytes.size()), write_error_));
  }
}

void Log::drop_torn_line() {
  const off_t size = cli::checked(lseek(file_.get(), 0, SEEK_END), write_error_);
  off_t end = size;
  for (std::string block(1, '\0'); end > 0; block.resize(1 << 16)) {
    block.resize(std::min<off_t>(std::ssize(block), end));
    end -= std::ssize(block);
    cli::checked(pread(file_.get(), block.data(), block.size(), end), write_error_);
    if (const std::size_t feed = block.rfind('\n'); feed != block.npos) {
      end += static_cast<off_t>(feed) + 1;
      break;
    }
  }
  if (end < size) cli::checked(ftruncate(file_.get(), end), write_error_);
}

}  // namespace farm
