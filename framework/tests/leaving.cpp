// Ways in which a rank leaves main by an exception, for check_leaving.sh to judge.
// Usage: leaving CASE [finalize|return]. With the second word the program initialises MPI itself,
// and its handler does or does not finalise it.
#include <iostream>
#include <rivno/rivno.hpp>
#include <thread>

namespace {

// Longer than a rank that an exception of its own unwinds would wait for the others.
constexpr int beyond_grace_milliseconds = 7000;

void dawdle(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

struct Actions {
  std::function<void()> action = [] {};

  [[nodiscard]] int compute(rivno::Interval /*piece*/) const { return action(), 0; }
  static int merge(int left, int /*right*/) { return left; }
};

void stay(rivno::Runtime& runtime, const std::string& name, rivno::Interval ranks) {
  if (name == "before-run") dawdle(300);
  if (name == "in-run" || name == "before-run") runtime.run(Actions{}, ranks);
  if (name == "on-future") runtime.submit(Actions{}, ranks).get();
  if (name == "in-piece") runtime.run(Actions{[] { dawdle(3'600'000); }}, ranks);
  if (name == "in-barrier" || name == "uncaught") MPI_Barrier(MPI_COMM_WORLD);
}

void play(int argc, char** argv, const std::string& name) {
  rivno::Runtime runtime(argc, argv, {.balance = rivno::Balance::none, .threads = 1});
  const rivno::Interval ranks{0, runtime.ranks()};
  const bool is_last = runtime.rank() == runtime.ranks() - 1;
  runtime.run(Actions{}, ranks);
  if (name == "same-error") {
    // The last rank gets its Error long before the others.
    const auto action = [&] {
      dawdle(is_last ? 200 : beyond_grace_milliseconds);
      throw std::domain_error("shared trouble");
    };
    runtime.run(Actions{action}, ranks);
  }
  if (name == "same-exception") throw std::domain_error("shared trouble");
  if (!is_last) return stay(runtime, name, ranks);
  if (name != "before-run") dawdle(100);
  throw std::domain_error("own trouble");
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  const std::string ending = argc > 2 ? argv[2] : "";
  if (!ending.empty()) MPI_Init(&argc, &argv);
  int status = 0;
  if (name == "uncaught") {
    play(argc, argv, name);
  } else {
    try {
      play(argc, argv, name);
    } catch (const std::exception& error) {
      std::cerr << std::string("caught: ") + error.what() + '\n';
      status = 3;
    }
  }
  if (ending != "finalize") return status;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (name == "same-exception" && rank == 0) dawdle(beyond_grace_milliseconds);
  MPI_Finalize();
  return status;
}
