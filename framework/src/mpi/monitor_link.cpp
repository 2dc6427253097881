#include "monitor_link.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "base/flush.hpp"
#include "base/loaded_objects.hpp"
#include "communicator.hpp"

namespace rivno::detail {
namespace {

std::atomic<int> monitor_socket = -1;
std::atomic<bool> is_starting_mpi = false;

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
  if (!is_monitored()) return;
  if (is_starting_mpi) tell_monitor(rank_note::mpi_failed);
  tell_monitor(rank_note::exits, is_finalized() ? 1 : 0);
}

void on_fatal_mpi_error(MPI_Comm* /*comm*/, int* error, ...) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  int kind = MPI_ERR_UNKNOWN;
  MPI_Error_string(*error, text.data(), &length);
  MPI_Error_class(*error, &kind);
  std::fputs(fmt::format("rivno: MPI has failed: {}\n", text.data()).c_str(), stderr);
  constexpr auto mistakes =
      std::to_array<int>({MPI_ERR_BUFFER, MPI_ERR_COUNT, MPI_ERR_TYPE, MPI_ERR_TAG, MPI_ERR_COMM,
                          MPI_ERR_RANK, MPI_ERR_ROOT, MPI_ERR_GROUP, MPI_ERR_OP, MPI_ERR_TOPOLOGY,
                          MPI_ERR_DIMS, MPI_ERR_ARG, MPI_ERR_TRUNCATE, MPI_ERR_REQUEST});
  const bool is_mistake = std::ranges::count(mistakes, kind) > 0;
  abort_through_monitor(is_mistake ? rank_note::aborts : rank_note::mpi_failed, 1);
  std::abort();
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

StartingMpi::StartingMpi() {
  link_to_monitor();
  is_starting_mpi = true;
  tell_monitor(rank_note::starts_mpi, 1);
}

StartingMpi::~StartingMpi() {
  is_starting_mpi = false;
  tell_monitor(rank_note::starts_mpi, 0);
}

MPI_Errhandler fatal_error_handler() {
  if (!is_monitored()) return MPI_ERRORS_ARE_FATAL;
  static const MPI_Errhandler handler = [] {
    MPI_Errhandler own = MPI_ERRHANDLER_NULL;
    MPI_Errhandler of_world = MPI_ERRHANDLER_NULL;
    MPI_Comm_create_errhandler(on_fatal_mpi_error, &own);
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &of_world);
    if (of_world == MPI_ERRORS_ARE_FATAL) MPI_Comm_set_errhandler(MPI_COMM_WORLD, own);
    MPI_Errhandler_free(&of_world);
    return own;
  }();
  return handler;
}

}  // namespace rivno::detail
