#include "child.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <mutex>
#include <set>

#include "items/fork_server.hpp"

namespace rivno::python {
namespace {

using cli::checked;
using cli::Descriptor;

constexpr const char* start_action = "cannot start a worker";

/// A fork of this process closes them, or it would keep the children alive.
struct Tethers {
  std::mutex mutex;
  std::set<int> open;
};

Tethers& tethers() {
  static Tethers* const all = [] {
    pthread_atfork([] { tethers().mutex.lock(); }, [] { tethers().mutex.unlock(); },
                   [] {
                     for (const int tether : std::exchange(tethers().open, {})) close(tether);
                     tethers().mutex.unlock();
                   });
    return new Tethers;
  }();
  return *all;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Command& command, std::span<const int> descriptors) {
  constexpr int first = 3;
  // Out of the way of the numbers that they will get.
  std::vector<Descriptor> copies;
  for (const int descriptor : descriptors) {
    copies.emplace_back(
        checked(fcntl(descriptor, F_DUPFD_CLOEXEC, first + descriptors.size()), start_action));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = first; const Descriptor& copy : copies)
    posix_spawn_file_actions_adddup2(&actions, copy.get(), number++);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  pid_t id = 0;
  const int error =
      posix_spawn(&id, command.arguments.front().c_str(), &actions, &attributes,
                  pointers_to(command.arguments).data(), pointers_to(command.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), start_action);
  return id;
}

}  // namespace

Child::Child(const Command& command, std::span<const int> descriptors) {
  Tethers& all = tethers();
  const std::lock_guard lock(all.mutex);
  cli::Pipe pipe;
  const Descriptor& reading = pipe.reader;
  tether_ = std::move(pipe.writer);

  std::vector<int> given(descriptors.begin(), descriptors.end());
  given.push_back(reading.get());
  id_ = spawn(command, given);
  fcntl(reading.get(), F_SETOWN, -id_);
  fcntl(reading.get(), F_SETSIG, SIGKILL);
  fcntl(reading.get(), F_SETFL, O_ASYNC);
  all.open.insert(tether_.get());
}

Child::~Child() {
  if (id_ != 0) end();
  const std::lock_guard lock(tethers().mutex);
  tethers().open.erase(tether_.get());
}

// It is not reaped, so that its number cannot go to another process before `end` has used it.
bool Child::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

std::string Child::end() {
  const pid_t id = std::exchange(id_, 0);
  kill(-id, SIGKILL);
  // It may have left its group.
  kill(id, SIGKILL);
  int status = 0;
  // A program that ignores SIGCHLD gets no status.
  if (TEMP_FAILURE_RETRY(waitpid(id, &status, 0)) < 0) return "ended";
  using detail::ChildEnding;
  return WIFEXITED(status) ? ChildEnding{ChildEnding::Kind::exit, WEXITSTATUS(status)}.text()
                           : ChildEnding{ChildEnding::Kind::signal, WTERMSIG(status)}.text();
}

}  // namespace rivno::python
