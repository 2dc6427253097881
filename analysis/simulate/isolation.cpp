#include "isolation.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <sstream>
#include <system_error>

#include "command_line.hpp"
#include "simulator/scenario.hpp"

namespace simulator {
namespace {

// The child's exit status where the platform is not to blame.
constexpr int failed_run_status = 3;

// Removed when it is closed.
class ScratchFile {
 public:
  ScratchFile() : file_(std::tmpfile()) {
    if (file_ == nullptr) throw std::system_error(errno, std::generic_category(), "tmpfile");
  }
  ScratchFile(const ScratchFile&) = delete;
  ~ScratchFile() { std::fclose(file_); }

  [[nodiscard]] std::FILE* get() const { return file_; }

  [[nodiscard]] std::string text() const {
    std::string all;
    std::array<char, 4096> block{};
    std::fseek(file_, 0, SEEK_SET);
    while (const auto bytes = std::fread(block.data(), 1, block.size(), file_)) {
      all.append(block.data(), bytes);
    }
    return all;
  }

 private:
  std::FILE* file_;
};

[[noreturn]] void run_in_child(const std::function<std::string()>& body, const ScratchFile& answer,
                               const ScratchFile& log) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  dup2(fileno(log.get()), STDOUT_FILENO);
  dup2(fileno(log.get()), STDERR_FILENO);
  try {
    const bool written = std::fputs(body().c_str(), answer.get()) >= 0;
    _exit(written && std::fflush(answer.get()) == 0 ? 0 : 1);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    _exit(dynamic_cast<const FailedRun*>(&error) != nullptr ? failed_run_status : 1);
  }
}

// The message as one line, without the backtrace that follows it.
std::string last_message(const std::string& log) {
  constexpr std::size_t most_letters = 500;
  std::istringstream words(log.substr(0, std::min(log.find("Backtrace"), most_letters)));
  std::string line;
  for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
  std::erase_if(line, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; });
  const bool crashed = line.empty() || line.starts_with("Segmentation fault");
  return crashed ? "SimGrid could not follow it; check that every two hosts have a route" : line;
}

}  // namespace

std::string run_isolated(const std::function<std::string()>& body) {
  const ScratchFile answer;
  const ScratchFile log;
  const pid_t child = fork();
  if (child == 0) run_in_child(body, answer, log);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start the simulation");
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    throw std::runtime_error("the simulation was killed, perhaps for want of memory");
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == failed_run_status) throw FailedRun(log.text());
  std::string text = answer.text();
  if (status != 0 || text.empty()) throw cli::UsageError(last_message(log.text()));
  return text;
}

}  // namespace simulator
