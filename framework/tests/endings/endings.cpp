// Ways in which a job hangs or ends badly, for check_endings.sh to judge.
// Usage: endings CASE [plain|unfinalized]. With the second word the program calls MPI_Init itself,
// and does or does not call MPI_Finalize.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <rivno/rivno.hpp>
#include <thread>

namespace {

using rivno::Interval;
using rivno::Runtime;

void nap(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

// The script makes this file once it has seen what it waits for.
void wait_for_release() {
  while (!std::filesystem::exists("release")) nap(0.01);
}

struct Count {
  static int fingerprint() { return 0; }
  [[nodiscard]] int compute(Interval piece) const {
    for (std::int64_t item = piece.begin; item < piece.end; ++item) action(item);
    return static_cast<int>(piece.size());
  }
  static int merge(int left, int right) { return left + right; }

  std::function<void(std::int64_t)> action = [](std::int64_t) {};
};

void show(const Runtime& runtime, int count) {
  if (runtime.is_root()) std::printf("counted %d\n", count);
}

void early_return(Runtime& runtime) {
  std::printf("last words of rank %d\n", runtime.rank());
  if (runtime.rank() != 1) MPI_Barrier(MPI_COMM_WORLD);
}

// Only rank 1 submits the task, so it can never end.
void unwind_with_future(Runtime& runtime) {
  if (runtime.rank() != 1) return void(MPI_Barrier(MPI_COMM_WORLD));
  try {
    const auto future = runtime.submit(Count{}, Interval{0, 100});
    throw std::domain_error("own trouble");
  } catch (const std::domain_error&) {
    std::puts("caught");
  }
}

// The run ends too soon for a checkpoint to be due, so only the abort can save it.
void abort_after_run(Runtime& runtime) {
  const bool is_resumed = std::filesystem::exists("release");
  show(runtime, runtime.run(Count{[&](auto) {
                              if (is_resumed) std::puts("computed again");
                            }},
                            Interval{0, 100}));
  if (!is_resumed) early_return(runtime);
}

void own_barrier(Runtime& runtime) {
  int count = 0;
  for (int turn = 0; turn < 20; ++turn) {
    const auto future = runtime.submit(Count{[](auto) { nap(1e-4); }}, Interval{0, 100});
    if (runtime.is_root()) count += future.get();
    MPI_Barrier(MPI_COMM_WORLD);
  }
  show(runtime, count);
}

void stuck_item(Runtime& runtime) {
  const auto item = [](std::int64_t i) { return i == 40 ? wait_for_release() : nap(1e-3), 1; };
  show(runtime, runtime.reduce({0, 100}, 0, item));
}

void stuck_merge(Runtime& runtime) {
  struct SlowMerge : Count {
    static int merge(int left, int right) { return wait_for_release(), left + right; }
  };
  show(runtime, runtime.run(SlowMerge{}, Interval{0, 100}));
}

// The last rank is stopped in the middle of the run, until the script lets it go on.
void stopped_rank(Runtime& runtime) {
  static std::atomic<bool> must_stop = runtime.rank() == runtime.ranks() - 1;
  const auto action = [](auto) {
    if (!must_stop.exchange(false) || std::filesystem::exists("release")) return;
    std::ofstream("stopped") << getpid();
    std::raise(SIGSTOP);
  };
  show(runtime, runtime.run(Count{action}, Interval{0, 100}));
}

void late_root(Runtime& runtime) {
  if (runtime.is_root()) wait_for_release();
  show(runtime, runtime.run(Count{}, Interval{0, 100}));
}

const Count failing{[](std::int64_t item) {
  nap(1e-3);
  if (item == 70) throw std::domain_error("no convergence");
}};

void uncaught(Runtime& runtime) {
  std::cout << "last words of rank " << runtime.rank() << '\n';
  runtime.run(failing, Interval{0, 100}, {.name = "solve"});
}

void throws_late(Runtime& runtime) {
  const auto action = [](auto) {
    nap(0.5);
    throw std::domain_error("no convergence");
  };
  runtime.run(Count{action}, Interval{0, 1}, {.name = "solve"});
}

// Rank 0's piece outlasts the failure of rank 1's.
void fails_beside_long_piece(Runtime& runtime) {
  const auto action = [](std::int64_t item) {
    if (item == 0) std::ofstream("began").flush(), wait_for_release();
    if (item != 1) return;
    while (!std::filesystem::exists("began")) nap(0.01);
    throw std::domain_error("no convergence");
  };
  try {
    runtime.run(Count{action}, Interval{0, runtime.ranks()});
  } catch (const rivno::Error&) {
    std::puts(std::filesystem::exists("release") ? "threw in time" : "threw too early");
  }
}

void uncaught_on_some(Runtime& runtime) {
  const auto future = runtime.submit(failing, Interval{0, 100}, {.name = "solve"});
  if (!runtime.is_root()) return void(future.get());
  try {
    future.get();
  } catch (const rivno::Error&) {
    std::puts("caught");
  }
}

void endless(Runtime& runtime) {
  const auto action = [](auto) { nap(std::filesystem::exists("release") ? 0 : 0.05); };
  show(runtime, runtime.run(Count{action}, Interval{0, 10'000}, {.name = "solve"}));
}

void signalled(Runtime& runtime) {
  runtime.run(Count{}, Interval{0, 100}, {.name = "prepare"});
  const auto action = [](std::int64_t item) {
    if (item == 3) std::raise(SIGTERM);
    nap(0.05);
  };
  runtime.run(Count{action}, Interval{0, 10'000}, {.name = "solve"});
}

// Only the last rank gets the signal, when rank 0 is inside its piece.
void signalled_when_stuck(Runtime& runtime) {
  const auto action = [&](auto) {
    if (runtime.is_root()) std::ofstream("began").flush();
    while (!std::filesystem::exists("began")) nap(0.01);
    if (runtime.rank() == runtime.ranks() - 1) std::raise(SIGTERM);
    wait_for_release();
  };
  runtime.run(Count{action}, Interval{0, 100}, {.name = "solve"});
}

void forked_child(Runtime& /*runtime*/) {
  const pid_t child = fork();
  if (child == 0) nap(60), _exit(0);
  kill(child, SIGTERM);
  int status = 0;
  waitpid(child, &status, 0);
  std::puts(WIFSIGNALED(status) ? "the signal ended the child" : "the child ignored the signal");
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(Runtime&)> cases{
      {"early-return", early_return},
      {"unwind-with-future", unwind_with_future},
      {"abort-after-run", abort_after_run},
      {"throws-late", throws_late},
      {"fails-beside-long-piece", fails_beside_long_piece},
      {"own-barrier", own_barrier},
      {"stuck-item", stuck_item},
      {"stuck-merge", stuck_merge},
      {"stopped-rank", stopped_rank},
      {"late-root", late_root},
      {"uncaught", uncaught},
      {"uncaught-on-some", uncaught_on_some},
      {"endless", endless},
      {"signalled", signalled},
      {"signalled-when-stuck", signalled_when_stuck},
      {"forked-child", forked_child}};
  const std::string way = argc > 2 ? argv[2] : "";
  if (way == "plain" || way == "unfinalized") MPI_Init(&argc, &argv);
  {
    Runtime runtime(argc, argv, {.threads = 1, .patience = 1});
    // Some MPIs turn the buffer off, which would hide a missing flush.
    static std::array<char, 4096> buffer;
    std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size());
    cases.at(argv[1])(runtime);
  }
  if (way == "plain") MPI_Finalize();
}
