#include "fork_server.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <numeric>
#include <rivno/error.hpp>
#include <system_error>

#include "base/background_thread.hpp"
#include "base/flush.hpp"
#include "base/signal_names.hpp"
#include "scheduler/nested_threads.hpp"
#include "server_loop.hpp"

namespace rivno::detail {
namespace {

void require_for_children(bool succeeded) {
  if (succeeded) return;
  throw Error("cannot start a process for isolated items: " +
              std::generic_category().message(errno));
}

template <class Byte, class Transfer>
bool transfer_all(std::span<Byte> bytes, const ChildSocket::GoOn& go_on, const Transfer& transfer) {
  while (!bytes.empty()) {
    const ssize_t count = transfer(bytes);
    if (count > 0) {
      bytes = bytes.subspan(count);
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR) || (go_on && !go_on())) {
      return false;
    }
  }
  return true;
}

// A new thread gets only 2 MiB under `ulimit -s unlimited`, which old solvers often ask for.
std::uint64_t stack_bytes_of_main_thread() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  return std::min<std::uint64_t>(limit.rlim_cur, 1 << 30);
}

}  // namespace

std::string ChildEnding::text() const {
  if (kind == Kind::signal) return fmt::format("was killed by {}", name_of_signal(number).view());
  if (kind == Kind::quick_exit) return "called quick_exit";
  if (kind == Kind::not_forked)
    return "could not be started: " + std::generic_category().message(number);
  if (kind == Kind::unknown) return "was lost, since the process that forked it has been killed";
  return fmt::format("exited with status {}", number);
}

bool ChildSocket::send(std::span<const std::byte> bytes, const GoOn& go_on) const {
  return transfer_all(bytes, go_on, [this](std::span<const std::byte> rest) {
    return ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
  });
}

bool ChildSocket::receive(std::span<std::byte> bytes, const GoOn& go_on) const {
  return transfer_all(bytes, go_on, [this](std::span<std::byte> rest) {
    return recv(descriptor_, rest.data(), rest.size(), 0);
  });
}

ForkServer::ForkServer(Setup setup) : setup_(std::move(setup)), free_slots_(setup_.most_children) {
  if (!setup_.fork) setup_.fork = ::fork;
  std::iota(free_slots_.begin(), free_slots_.end(), 0);
  const std::size_t bytes = setup_.most_children * sizeof(ChildSlot);
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require_for_children(memory != MAP_FAILED);
  slots_ = {static_cast<ChildSlot*>(memory), [bytes](void* start) { munmap(start, bytes); }};

  // What is still in a buffer would be written once by each child.
  flush_output();
  // A new thread has no OpenMP team, for which a child would wait for ever, and none of the
  // thread-local objects that `exit` destroys.
  std::packaged_task<void()> task([this] { start(); });
  std::future<void> started = task.get_future();
  BackgroundThread thread(
      std::ref(task), setup_.stack_bytes > 0 ? setup_.stack_bytes : stack_bytes_of_main_thread());
  thread.send();
  started.get();
}

void ForkServer::start() {
  const OpenBlasLimit blas_limit(setup_.cores);
  const OpenMpLimit openmp_limit(setup_.cores);
  std::array<int, 2> ends{};
  require_for_children(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0);
  ServerStart server{setup_, {slots_.get(), free_slots_.size()}, ends[1], getpid(), {}};
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &server.mask);

  process_ = setup_.fork();
  const int error = errno;
  if (process_ <= 0) close(ends[0]);
  if (process_ == 0) run_fork_server(server);
  close(ends[1]);
  errno = error;
  require_for_children(process_ > 0);
  control_ = ends[0];
}

ForkServer::~ForkServer() {
  shutdown(control_, SHUT_RDWR);
  close(control_);
  // Where the program ignores SIGCHLD, this still waits.
  TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
}

// The server never writes, so any event is its end.
bool ForkServer::is_alive() const {
  pollfd event{control_, POLLIN, 0};
  return poll(&event, 1, 0) <= 0;
}

ChildProcess::ChildProcess(ForkServer& server, double tick_seconds) : server_(server) {
  std::array<int, 2> ends{};
  {
    const std::lock_guard lock(server.mutex_);
    if (server.free_slots_.empty()) throw std::logic_error("too many isolated processes");
    require_for_children(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    slot_ = server.free_slots_.back();
    server.free_slots_.pop_back();
  }
  socket_ = ends[0];
  const timeval tick{0, static_cast<suseconds_t>(1e6 * std::clamp(tick_seconds, 1e-3, 0.5))};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &tick, sizeof tick);
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &tick, sizeof tick);
  server.slots_.get()[slot_] = {};
  // If that fails, the child seems to have ended at once.
  if (!send_order(server.control_, {slot_, ends[1]}) && server.is_alive())
    server.slots_.get()[slot_].ending = {ChildEnding::Kind::not_forked, errno};
  close(ends[1]);
}

ChildProcess::~ChildProcess() {
  kill();
  close(socket_);
  const std::lock_guard lock(server_.mutex_);
  server_.free_slots_.push_back(slot_);
}

std::span<std::byte> ChildProcess::memory() const { return server_.slots_.get()[slot_].memory; }

bool ChildProcess::send(std::span<const std::byte> bytes, const ChildSocket::GoOn& go_on) const {
  return ChildSocket(socket_).send(bytes, [&] { return server_.is_alive() && go_on(); });
}

bool ChildProcess::receive(std::span<std::byte> bytes, const ChildSocket::GoOn& go_on) const {
  return ChildSocket(socket_).receive(bytes, [&] { return server_.is_alive() && go_on(); });
}

void ChildProcess::finish(const ChildSocket::GoOn& go_on) {
  shutdown(socket_, SHUT_WR);
  wait(go_on);
}

ChildEnding ChildProcess::kill() {
  send_order(server_.control_, {slot_});
  wait([] { return true; });
  return server_.slots_.get()[slot_].ending;
}

void ChildProcess::wait(const ChildSocket::GoOn& go_on) const {
  std::array<std::byte, 4096> unwanted{};
  while (receive(unwanted, go_on)) {
  }
}

}  // namespace rivno::detail
