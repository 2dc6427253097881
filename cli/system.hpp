// Small wrappers of POSIX calls: owned descriptors, and failures as exceptions.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <span>
#include <string>
#include <system_error>
#include <utility>

namespace cli {

/// For a call that returns -1 and sets errno.
template <class T>
T checked(T result, const std::string& message) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), message);
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

struct Pipe {
  explicit Pipe(int flags = 0) {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC | flags), "cannot make a pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

inline pollfd readable(int descriptor) { return {descriptor, POLLIN, 0}; }

/// `poll`, with its limit in seconds. It returns after an hour at the latest.
inline int poll_for(std::span<pollfd> events, double seconds) {
  return poll(events.data(), events.size(),
              static_cast<int>(std::ceil(1e3 * std::min(seconds, 3600.0))));
}

inline double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline Descriptor open_dev_null() {
  return Descriptor(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "cannot open /dev/null"));
}

/// Turns a status from `waitpid` into what a shell reports: 128 + N after signal N.
inline int exit_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

inline bool is_under_slurm() { return std::getenv("SLURM_JOB_ID") != nullptr; }

inline std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace cli
