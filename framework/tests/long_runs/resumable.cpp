// A program with no code for checkpoints, for check_signals.sh. The stored sample is one of its
// checkpoints, so its runs must stay as they are.
//
// The variable TRICK names what one piece does in the middle of the last run:
//   term, int, usr1   that signal for its own rank
//   stuck             SIGTERM, and the piece then goes on for ever
//   kill              SIGKILL
//   endless           no signal, and the piece goes on until the run is stopped
// With "full", no file can grow past 16 bytes. With "batch", the last run is submitted, gets
// SIGTERM, and its future is dropped.
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <rivno/rivno.hpp>
#include <thread>

struct Harmonic {
  std::string trick;

  static auto fingerprint() { return std::tuple(std::string("harmonic"), 1.5); }
  [[nodiscard]] double compute(rivno::Interval piece, rivno::Context& context) const {
    double sum = 0;
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      if (i == 700 && !trick.empty()) play(context);
      sum += 1.0 / double(i + 1);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100) * piece.size());
    return sum;
  }
  static double merge(double left, double right) { return left + right; }

  void play(const rivno::Context& context) const {
    if (trick != "endless")
      std::raise(trick == "kill"   ? SIGKILL
                 : trick == "int"  ? SIGINT
                 : trick == "usr1" ? SIGUSR1
                                   : SIGTERM);
    while (trick == "stuck" || !context.stopping()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
};

struct Squares {
  std::int64_t operator()(std::int64_t item) const { return item * item; }
};

struct Ternary {
  static rivno::Bound bound() { return {0, rivno::Goal::maximum}; }
  static void children(int node, rivno::Children<int>& out) {
    for (int child = 3 * node + 1; child <= std::min(3 * node + 3, 99); ++child) out.push(child);
  }
  static int value(int node, rivno::Context& context) { return context.improve(node), node; }
};

int main(int argc, char** argv) try {
  rivno::Runtime runtime(argc, argv, {.reproducible = true});
  const char* const named = std::getenv("TRICK");
  std::string trick = named != nullptr ? named : "";
  if (trick == "full") {
    const rlimit tiny{16, 16};
    setrlimit(RLIMIT_FSIZE, &tiny);
    trick.clear();
  }
  std::int64_t squares = 0;
  runtime.map({0, 20}, Squares{}, [&](std::int64_t, std::int64_t square) { squares += square; });
  const auto nodes = runtime.search_partial(Ternary{}, 0);
  const rivno::Interval items{0, 2000};
  if (trick == "batch") {
    runtime.submit(Harmonic{trick}, items);
    runtime.wait();
  }
  const double sum = runtime.run(Harmonic{trick}, items);
  if (runtime.is_root()) {
    std::cout << squares << ' ' << nodes.result.value_or(0) << ' ' << nodes.bound.value_or(0) << ' '
              << std::hexfloat << sum << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
