#include "server_loop.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <utility>

#include "base/flush.hpp"

namespace rivno::detail {
namespace {

/// An order as it travels: the slot is the message, and the socket is passed beside it.
struct OrderMessage : boost::noncopyable {
  OrderMessage() {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = rights.data();
    header.msg_controllen = rights.size();
  }

  int slot = 0;
  iovec part{&slot, sizeof slot};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> rights{};
  msghdr header{};
};

std::optional<ServerOrder> receive_order(int control) {
  OrderMessage message;
  if (recvmsg(control, &message.header, MSG_CMSG_CLOEXEC) <= 0) return std::nullopt;
  ServerOrder order{message.slot};
  if (const cmsghdr* const rights = CMSG_FIRSTHDR(&message.header))
    std::memcpy(&order.socket, CMSG_DATA(rights), sizeof(int));
  return order;
}

/// Kills the processes that match. Each one's children pass to the server when it dies, so this
/// goes on for as long as it has one to reap.
void kill_processes(const std::function<bool(pid_t)>& matches) {
  for (bool has_reaped = true; std::exchange(has_reaped, false);) {
    std::vector<pid_t> killed;
    DIR* const all = opendir("/proc");
    if (all == nullptr) return;
    while (const dirent* const entry = readdir(all)) {
      const pid_t process = std::atoi(entry->d_name);
      if (process > 0 && matches(process) && kill(process, SIGKILL) == 0) killed.push_back(process);
    }
    closedir(all);
    for (const pid_t process : killed) has_reaped |= waitpid(process, nullptr, 0) == process;
  }
}

bool has_child(idtype_t kind, pid_t process) {
  siginfo_t info{};
  return waitid(kind, process, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// An item's MPI_Abort must not reach MPICH's launcher, which would end the whole job, and it must
// not return. So a pipe takes the place of that socket, and raises SIGABRT when it is written to.
void leave_launcher() {
  const char* const variable = std::getenv("PMI_FD");
  const int launcher = variable != nullptr ? std::atoi(variable) : -1;
  struct stat status{};
  std::array<int, 2> ends{};
  if (launcher <= STDERR_FILENO || fstat(launcher, &status) != 0 || !S_ISSOCK(status.st_mode) ||
      pipe2(ends.data(), O_CLOEXEC) != 0)
    return;
  dup3(ends[1], launcher, O_CLOEXEC);
  fcntl(ends[0], F_SETOWN, getpid());
  fcntl(ends[0], F_SETSIG, SIGABRT);
  fcntl(ends[0], F_SETFL, O_ASYNC);
}

// So that a crash loses no whole line, and the children's lines do not mix.
void buffer_stdout_by_line() {
  static std::array<char, BUFSIZ> buffer;
  const bool is_unbuffered = __fbufsize(stdout) == 1;
  if (!is_unbuffered) setvbuf(stdout, buffer.data(), _IOLBF, buffer.size());
}

// The handlers that were registered last run first, so these keep the rank's from running.
void skip_exit_handlers_of_rank(ChildEnding& ending) {
  static ChildEnding* const own = &ending;
  static const pid_t child = getpid();
  const auto at_exit = [](int status, void*) {
    if (getpid() == child) own->kind = ChildEnding::Kind::exit;
    // Each item that fails in a Fortran READ waits this long.
    flush_output(0.1);
    _exit(status);
  };
  on_exit(at_exit, nullptr);
  std::at_quick_exit([] {
    if (getpid() != child) return;
    own->kind = ChildEnding::Kind::quick_exit;
    _exit(EXIT_FAILURE);
  });
}

class ServerLoop {
 public:
  explicit ServerLoop(const ServerStart& start) : start_(start), children_(start.slots.size()) {
    // A launcher kills a rank's whole process group, and the server must outlive that.
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct sigaction usual{};
    sigaction(SIGCHLD, &usual, &action_of_program_);
    sigset_t deaths;
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    deaths_ = signalfd(-1, &deaths, SFD_CLOEXEC | SFD_NONBLOCK);
    // Another thread may have printed since the rank flushed.
    __fpurge(stdout);
  }

  void run() {
    // Another child of the rank's may hold its end of the socket, which would hide its death.
    constexpr int look_milliseconds = 200;
    while (getppid() == start_.rank) {
      std::array<pollfd, 2> events{{{start_.control, POLLIN, 0}, {deaths_, POLLIN, 0}}};
      poll(events.data(), events.size(), look_milliseconds);
      reap();
      if (events[0].revents == 0) continue;
      const std::optional<ServerOrder> order = receive_order(start_.control);
      if (!order) break;
      if (order->socket >= 0) {
        fork_child(*order);
      } else if (const pid_t process = children_[order->slot].process; process > 0) {
        kill(process, SIGKILL);
      }
    }
    if (has_child(P_ALL, 0))
      kill_processes([](pid_t process) { return has_child(P_PID, process); });
  }

 private:
  struct Child {
    pid_t process = 0;
    int socket = -1;
  };

  void fork_child(ServerOrder order) {
    const pid_t server = getpid();
    const pid_t process = start_.setup.fork();
    if (process == 0) run_child(order, server);
    children_[order.slot] = {process, order.socket};
    if (process < 0) report(order.slot, {ChildEnding::Kind::not_forked, errno});
  }

  [[noreturn]] void run_child(ServerOrder order, pid_t server) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != server) _exit(EXIT_FAILURE);
    // Its session tells the processes that it starts from those of its siblings.
    setsid();
    // Where memory runs out, the kernel should kill a child and not the rank.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    close(start_.control);
    close(deaths_);
    for (const Child& sibling : children_) {
      if (sibling.socket >= 0) close(sibling.socket);
    }
    // A wild write must not reach a sibling's rows.
    ChildSlot& slot = start_.slots[order.slot];
    for (ChildSlot& other : start_.slots) {
      if (&other != &slot) mprotect(&other, sizeof other, PROT_NONE);
    }
    madvise(start_.slots.data(), start_.slots.size_bytes(), MADV_DONTFORK);
    leave_launcher();
    buffer_stdout_by_line();
    skip_exit_handlers_of_rank(slot.ending);
    sigaction(SIGCHLD, &action_of_program_, nullptr);
    sigprocmask(SIG_SETMASK, &start_.mask, nullptr);

    start_.setup.serve(ChildSocket(order.socket), slot.memory);
    flush_streams();
    _exit(EXIT_SUCCESS);
  }

  void reap() {
    using How = ChildEnding::Kind;
    signalfd_siginfo news{};
    [[maybe_unused]] const auto taken = read(deaths_, &news, sizeof news);
    // Until a process is reaped, no other can take its number and so its session's.
    for (siginfo_t dead{};
         waitid(P_ALL, 0, &dead, WEXITED | WNOHANG | WNOWAIT) == 0 && dead.si_pid > 0; dead = {}) {
      const pid_t leader = dead.si_pid;
      const auto child = std::ranges::find(children_, leader, &Child::process);
      if (child != children_.end()) {
        kill_processes(
            [leader](pid_t other) { return other != leader && getsid(other) == leader; });
        const auto slot = static_cast<int>(child - children_.begin());
        const How noted = start_.slots[slot].ending.kind;
        const How exit = noted == How::exit || noted == How::quick_exit ? noted : How::direct_exit;
        report(slot, {dead.si_code == CLD_EXITED ? exit : How::signal, dead.si_status});
      }
      waitpid(leader, nullptr, 0);
    }
  }

  void report(int slot, ChildEnding ending) {
    start_.slots[slot].ending = ending;
    const Child child = std::exchange(children_[slot], {});
    shutdown(child.socket, SHUT_RDWR);
    close(child.socket);
  }

  const ServerStart& start_;
  std::vector<Child> children_;
  struct sigaction action_of_program_{};
  int deaths_ = -1;
};

}  // namespace

bool send_order(int control, ServerOrder order) {
  OrderMessage message;
  message.slot = order.slot;
  if (order.socket >= 0) {
    cmsghdr* const rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    std::memcpy(CMSG_DATA(rights), &order.socket, sizeof(int));
  } else {
    message.header.msg_controllen = 0;
  }
  return TEMP_FAILURE_RETRY(sendmsg(control, &message.header, MSG_NOSIGNAL)) > 0;
}

void run_fork_server(const ServerStart& start) noexcept {
  ServerLoop(start).run();
  _exit(EXIT_SUCCESS);
}

}  // namespace rivno::detail
