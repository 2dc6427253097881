#include "child_process.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "command_line.hpp"
#include "system.hpp"

namespace cli {

void exec_program(std::vector<std::string> program) {
  std::vector<char*> words;
  words.reserve(program.size() + 1);
  for (std::string& word : program) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  throw UsageError(fmt::format("cannot run '{}': {}", program.front(), std::strerror(errno)));
}

pid_t start_child(const std::vector<std::string>& program, int last_signal,
                  const std::function<void()>& prepare) {
  Pipe errors;
  const pid_t child = checked(fork(), "cannot start a process");
  if (child == 0) {
    try {
      prctl(PR_SET_PDEATHSIG, last_signal);
      prepare();
      exec_program(program);
    } catch (const std::exception& error) {
      const std::string_view text = error.what();
      _exit(write(errors.writer.get(), text.data(), text.size()) < 0 ? 127 : 2);
    }
  }
  errors.writer = Descriptor();
  std::array<char, 4096> text{};
  const ssize_t size = TEMP_FAILURE_RETRY(read(errors.reader.get(), text.data(), text.size()));
  if (size <= 0) return child;
  waitpid(child, nullptr, 0);
  throw UsageError(std::string(text.data(), size));
}

int run_as_child(const std::vector<std::string>& program) {
  sigset_t awaited;
  sigset_t old_mask;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&awaited, number);
  }
  // If SIGCHLD were ignored, the child's end would send no signal and leave no status.
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &old_mask);
  const pid_t child =
      start_child(program, SIGKILL, [&] { sigprocmask(SIG_SETMASK, &old_mask, nullptr); });
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    if (sigwaitinfo(&awaited, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
    // A terminal's signal has reached the child already.
    if (signal.si_code != SI_KERNEL) kill(child, signal.si_signo);
  }
  return status;
}

void exit_with_status(int status) {
  if (WIFEXITED(status)) std::exit(WEXITSTATUS(status));
  // Only the program's core dump is wanted, not this process's.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, WTERMSIG(status));
  std::signal(WTERMSIG(status), SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  std::raise(WTERMSIG(status));
  std::exit(128 + WTERMSIG(status));
}

}  // namespace cli
