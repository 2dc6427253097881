#include "monitor_link.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "base/flush.hpp"
#include "base/loaded_objects.hpp"
#include "communicator.hpp"

namespace rivno::detail {
namespace {

std::atomic<int> monitor_socket = -1;

int connect_to_monitor(std::string_view name) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  const std::size_t letters = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + letters);
  if (TEMP_FAILURE_RETRY(connect(line, reinterpret_cast<sockaddr*>(&address), size)) == 0)
    return line;
  close(line);
  return -1;
}

void beat_until_monitor_ends() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  // The monitor never writes.
  for (pollfd event{monitor_socket, POLLIN, 0}; poll(&event, 1, 250) <= 0;)
    tell_monitor(rank_note::beat);
  kill(getpid(), SIGKILL);
}

// It runs after the program's own exit handlers and destructors, any of which may finalise MPI.
[[gnu::destructor]] void tell_monitor_of_exit() {
  if (is_monitored()) tell_monitor(rank_note::exits, is_finalized() ? 1 : 0);
}

}  // namespace

void link_to_monitor() {
  static std::once_flag once;
  std::call_once(once, [] {
    const char* const name = std::getenv(run_variable::monitor);
    if (name == nullptr) return;
    monitor_socket = connect_to_monitor(name);
    if (!is_monitored()) return;
    keep_own_code_loaded();
    // A forked child would hide the end of this process.
    pthread_atfork(nullptr, nullptr, [] { close(monitor_socket.exchange(-1)); });
    std::thread(beat_until_monitor_ends).detach();
  });
}

bool is_monitored() { return monitor_socket >= 0; }

void tell_monitor(std::string_view note, int number) {
  if (!is_monitored()) return;
  // The process may be out of memory.
  std::array<char, 64> line{};
  const auto written = fmt::format_to_n(line.data(), line.size(), "{} {}\n", note, number);
  TEMP_FAILURE_RETRY(send(monitor_socket, line.data(), written.size, MSG_NOSIGNAL));
}

void abort_through_monitor(std::string_view note, int status) {
  link_to_monitor();
  if (!is_monitored()) return;
  flush_output();
  tell_monitor(note, status);
  while (true) pause();
}

}  // namespace rivno::detail
