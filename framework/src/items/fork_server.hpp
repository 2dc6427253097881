// Child processes for a rank that has many threads.
//
// The rank forks once, before its workers begin. That copy, the fork server, has one thread, so it
// can fork a child at any time with no lock held. It also learns how each child ended, whatever the
// program does about SIGCHLD, and kills all that a child has started, even when the rank has died.
#pragma once

#include <sys/types.h>

#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace rivno::detail {

struct ChildSlot;

struct ChildEnding {
  enum class Kind : std::uint8_t {
    unknown,
    signal,
    exit,
    quick_exit,
    direct_exit,  ///< By `_exit`, with no exit handler run.
    not_forked,
  };
  /// Such as "exited with status 3".
  [[nodiscard]] std::string text() const;

  Kind kind = Kind::unknown;
  /// The signal, the status, or the `errno` of the fork.
  int number = 0;
};

/// One end of the connection between a rank and a child.
class ChildSocket {
 public:
  /// Asked whenever the socket's timeout has passed. With false, the transfer is given up.
  using GoOn = std::function<bool()>;

  explicit ChildSocket(int descriptor) : descriptor_(descriptor) {}

  // These two give false where the transfer was given up, or the other end has closed.
  [[nodiscard]] bool send(std::span<const std::byte> bytes, const GoOn& go_on = {}) const;
  [[nodiscard]] bool receive(std::span<std::byte> bytes, const GoOn& go_on = {}) const;

 private:
  int descriptor_;
};

/// Safe for all threads. Its functions throw Error where the system refuses.
class ForkServer : boost::noncopyable {
 public:
  /// What a rank shares with one child. It outlasts the child's crash.
  static constexpr std::size_t memory_bytes = 60 << 10;

  struct Setup {
    int most_children = 1;
    /// The cores that a child's OpenMP or BLAS may use.
    int cores = 1;
    /// 0 gives as much as the program's main thread has.
    std::uint64_t stack_bytes = 0;
    /// Empty stands for `fork`.
    std::function<int()> fork;
    /// All that a child does.
    std::function<void(ChildSocket, std::span<std::byte> memory)> serve;
  };

  explicit ForkServer(Setup setup);
  /// Returns when the server and all its descendants have gone.
  ~ForkServer();

 private:
  friend class ChildProcess;

  void start();
  [[nodiscard]] bool is_alive() const;

  Setup setup_;
  std::shared_ptr<ChildSlot> slots_;
  int control_ = -1;
  pid_t process_ = -1;
  std::mutex mutex_;
  std::vector<int> free_slots_;
};

/// The rank's hold on one child, whose memory starts as zeros. Its destructor kills the child.
class ChildProcess : boost::noncopyable {
 public:
  /// A transfer asks its `GoOn` at intervals of `tick_seconds`.
  ChildProcess(ForkServer& server, double tick_seconds);
  ~ChildProcess();

  [[nodiscard]] std::span<std::byte> memory() const;
  [[nodiscard]] bool send(std::span<const std::byte> bytes, const ChildSocket::GoOn& go_on) const;
  [[nodiscard]] bool receive(std::span<std::byte> bytes, const ChildSocket::GoOn& go_on) const;

  /// Ends the child's input, and waits for it to exit.
  void finish(const ChildSocket::GoOn& go_on);
  /// Kills the child if it still runs. Returns when it has gone, with the processes that it
  /// started.
  ChildEnding kill();

 private:
  void wait(const ChildSocket::GoOn& go_on) const;

  ForkServer& server_;
  int slot_ = -1;
  int socket_ = -1;
};

}  // namespace rivno::detail
