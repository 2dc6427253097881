// A program with no code for restarts, for the tests of `rivno run`.
//
// Usage: restartable ITEMS [TRICK [PLACE]]
// It makes a short run and three of ITEMS sleeping items, and prints their results, which do not
// depend on the ranks. At PLACE, which is `before` its Runtime, in the `middle` of a run, `between`
// two runs or `after` the Runtime, one rank plays the trick:
//   kill, stop, term   that signal for itself, in the first start only
//   vanish             _exit(0), in the first start only
//   network            an error of MPI's, as after a lost connection, in the first start only
//   misuse             a message for a rank that does not exist
//   crash              SIGSEGV in every start
//   exit, quit         exit(3), or exit(0)
//   abort, throw       MPI_Abort with status 5, or an exception that nothing catches
//   slow, endless      it takes 3 s, or for ever
// With the trick `input` it also prints its standard input's length, and is killed in the middle.
// With `for-each` it ends with a call that no checkpoint can save.
// With `deadly-item` it makes only a `try_transform` whose item 7 always gets SIGKILL.
// With `failed-row` it crashes in every start, after a `try_transform` with a row that throws.
// With `shares` it prints the length of a list from `from_root` that has an entry for each rank.
// Items are slower while there is a file named `linger`.
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <random>
#include <rivno/rivno.hpp>
#include <thread>

namespace {

std::string trick;
std::string place;

int variable(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : 0;
}

void play_at(std::string_view here) {
  const int rank = variable("PMI_RANK") + variable("OMPI_COMM_WORLD_RANK");
  if (here != place || (here != "middle" && rank != 1)) return;
  if (variable("RIVNO_RUN_START") == 1) {
    if (trick == "kill" || trick == "input") std::raise(SIGKILL);
    if (trick == "stop") std::raise(SIGSTOP);
    if (trick == "network") MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
    if (trick == "vanish") _exit(0);
    if (trick == "term") std::raise(SIGTERM);
  }
  if (trick == "crash") std::raise(SIGSEGV);
  if (trick == "exit" || trick == "quit") std::exit(trick == "exit" ? 3 : 0);
  if (trick == "misuse") MPI_Send(&rank, 1, MPI_INT, 1000, 0, MPI_COMM_WORLD);
  if (trick == "abort") MPI_Abort(MPI_COMM_WORLD, 5);
  if (trick == "throw") throw std::runtime_error("the program's own exception");
  if (trick == "slow") std::this_thread::sleep_for(std::chrono::seconds(3));
  if (trick == "endless") std::this_thread::sleep_for(std::chrono::hours(1));
}

void pause_for_item() {
  std::this_thread::sleep_for(std::chrono::milliseconds(access("linger", F_OK) == 0 ? 30 : 5));
}

struct Sums {
  double harmonic = 0;
  std::uint64_t seeds = 0;
};

struct SeededSum {
  std::uint64_t seed;
  std::int64_t middle;

  /// It hides the seed, so that only the result can show a new one.
  static int fingerprint() { return 1; }
  [[nodiscard]] Sums compute(rivno::Interval piece) const {
    Sums sums{0, seed * piece.size()};
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      if (i == middle) play_at("middle");
      pause_for_item();
      sums.harmonic += 1.0 / double(i + 1);
    }
    return sums;
  }
  static Sums merge(Sums left, Sums right) {
    return {left.harmonic + right.harmonic, left.seeds + right.seeds};
  }
};

struct SlowSquares {
  std::int64_t operator()(std::int64_t item) const { return pause_for_item(), item * item; }
};

struct SlowTree {
  int nodes;

  void children(int node, rivno::Children<int>& out) const {
    for (int child = 3 * node + 1; child <= std::min(3 * node + 3, nodes - 1); ++child)
      out.push(child);
  }
  static int value(int node) { return pause_for_item(), node; }
};

void print_failed_items(rivno::Runtime& runtime, int items) {
  const auto rows = runtime.try_transform(rivno::Interval{0, items}, [](std::int64_t item) {
    if (item == 7) std::raise(SIGKILL);
    return item;
  });
  for (int item = 0; item < items && runtime.is_root(); ++item) {
    if (rows[item].value != item) std::cout << item << ": " << rows[item].error << '\n';
  }
}

void crash_after_failed_row(rivno::Runtime& runtime) {
  runtime.try_transform(rivno::Interval{0, 4}, [](std::int64_t item) {
    return item != 3 ? item : throw std::runtime_error("no convergence");
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  std::raise(SIGSEGV);
}

void print_shares(rivno::Runtime& runtime, int items) {
  const auto shares = runtime.from_root([&] { return std::vector<int>(runtime.ranks()); });
  if (runtime.is_root()) std::cout << shares.size() << " shares\n" << std::flush;
  runtime.run(SeededSum{1, -1}, rivno::Interval{0, items});
}

void make_runs(int argc, char** argv) {
  rivno::Runtime runtime(argc, argv, {.threads = 1, .reproducible = true});
  const int items = std::stoi(argv[1]);
  if (trick == "deadly-item") return print_failed_items(runtime, items);
  if (trick == "failed-row") return crash_after_failed_row(runtime);
  if (trick == "shares") return print_shares(runtime, items);
  runtime.from_root([] {
    using Bytes = std::istreambuf_iterator<char>;
    const auto bytes = trick == "input" ? std::distance(Bytes(std::cin), Bytes()) : 0;
    if (bytes > 0) std::cout << "input: " << bytes << '\n' << std::flush;
  });
  const std::uint64_t seed = runtime.from_root([] { return std::random_device()(); });
  const Sums first = runtime.run(SeededSum{seed, -1}, rivno::Interval{0, 8});

  std::int64_t squares = 0;
  runtime.map({0, items}, SlowSquares{}, [&](std::int64_t, std::int64_t row) { squares += row; });
  const Sums sums = runtime.run(SeededSum{seed, items / 2 - 1}, rivno::Interval{0, items});
  play_at("between");
  const int nodes = runtime.search(SlowTree{items}, 0);
  if (trick == "for-each") {
    std::vector<double> cells(10);
    runtime.for_each(std::span(cells), [](double& cell) { ++cell; });
  }
  if (!runtime.is_root()) return;
  const bool has_one_seed = first.seeds == seed * 8 && sums.seeds == seed * items;
  std::cout << squares << ' ' << std::hexfloat << sums.harmonic << ' ' << nodes
            << (has_one_seed ? " one seed" : " several seeds") << '\n'
            << std::flush;
}

}  // namespace

int main(int argc, char** argv) {
  trick = argc > 2 ? argv[2] : "";
  place = argc > 3 ? argv[3] : "middle";
  play_at("before");
  make_runs(argc, argv);
  play_at("after");
}
