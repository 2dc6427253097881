// `isolate`, `item_timeout` and `retries`.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>

#include "support.hpp"

namespace {

using rivno::Interval;
using rivno::RunOptions;
using support::expect_error;
using support::SharedCounter;
using support::world_ranks;

// One type for most functions, since each takes seconds to compile.
using Item = std::function<std::int64_t(std::int64_t)>;

[[noreturn]] void hang() {
  while (true) pause();
}

std::int64_t overflow_stack(std::int64_t depth) {
  return depth < 0 ? 0 : overflow_stack(depth + 1) + 1;
}

/// Every process that is forked while it lasts inherits a pipe's end.
class Descendants {
 public:
  Descendants() { EXPECT_EQ(pipe2(ends_.data(), O_NONBLOCK), 0); }
  ~Descendants() { close(ends_[0]); }

  [[nodiscard]] bool are_gone() const {
    close(ends_[1]);
    char byte = 0;
    return read(ends_[0], &byte, 1) == 0;
  }

 private:
  std::array<int, 2> ends_{};
};

pid_t start_grandchild(bool leaves_session) {
  const pid_t process = fork();
  if (process > 0) return process;
  if (leaves_session) setsid();
  hang();
}

class Isolate : public testing::Test {
 protected:
  Isolate() {
    const rlimit none{0, 0};
    setrlimit(RLIMIT_CORE, &none);
    // MPI's handlers would print a backtrace of each crash.
    for (const int signal : {SIGSEGV, SIGABRT}) std::signal(signal, SIG_DFL);
  }

  /// The errors of the items, each of which must otherwise give its own number.
  std::map<std::int64_t, std::string> errors_of(Interval items, const Item& f,
                                                const RunOptions& options) {
    std::map<std::int64_t, std::string> errors;
    std::int64_t item = items.begin;
    for (const auto& [value, error] : runtime.try_transform(items, f, options)) {
      if (value) {
        EXPECT_EQ(*value, item);
      } else {
        errors[item] = error;
      }
      ++item;
    }
    EXPECT_EQ(item, items.end);
    return errors;
  }

  std::vector<std::int64_t> values_of(Interval items, const Item& f, const RunOptions& options) {
    return runtime.transform(items, f, options);
  }

  rivno::Runtime runtime{MPI_COMM_WORLD, {.threads = 2}};
};

using Errors = std::map<std::int64_t, std::string>;

TEST_F(Isolate, AFewChildrenServeAllItemsAndEachCallHasNewOnes) {
  static std::int64_t global = 0;
  std::set<std::int64_t> children;
  for (global = 1; global <= 2; ++global) {
    const auto processes = values_of({0, 5000}, [](auto) { return getpid(); }, {.isolate = true});
    const std::set<std::int64_t> own(processes.begin(), processes.end());
    EXPECT_LE(own.size(), 2 * world_ranks());
    EXPECT_FALSE(own.contains(getpid()));
    for (const std::int64_t process : own) EXPECT_TRUE(children.insert(process).second);
    EXPECT_EQ(values_of({0, 1}, [](auto) { return global++; }, {.isolate = true}).at(0), global);
  }
  EXPECT_TRUE(values_of({3, 3}, std::identity{}, {.isolate = true}).empty());
}

TEST_F(Isolate, EachWayToDieFailsOnlyThatItemAndNoItemRunsTwice) {
  const SharedCounter runs;
  const Item item = [&](std::int64_t i) {
    runs.add(1);
    if (i == -5) *static_cast<volatile int*>(nullptr) = 0;
    if (i == 100) std::abort();
    if (i == 101) std::exit(0);
    if (i == 700) _exit(3);
    if (i == 900) std::quick_exit(4);
    if (i == 1200) std::raise(SIGKILL);
    if (i == 1500) return overflow_stack(0);
    if (i == 1999) throw std::runtime_error("no convergence");
    return i;
  };
  EXPECT_EQ(errors_of({-5, 2000}, item, {.isolate = true}),
            (Errors{{-5, "the item was killed by signal 11 (SIGSEGV)"},
                    {100, "the item was killed by signal 6 (SIGABRT)"},
                    {101, "the item exited with status 0"},
                    {700, "the item exited with status 3"},
                    {900, "the item called quick_exit"},
                    {1200, "the item was killed by signal 9 (SIGKILL)"},
                    {1500, "the item was killed by signal 11 (SIGSEGV)"},
                    {1999, "no convergence"}}));
  EXPECT_EQ(runs.get(), 2005);
  expect_error([&] { values_of({0, 101}, item, {.isolate = true}); },
               {"transform failed on rank", "at item 100: the item was killed by signal 6"});
  expect_error([&] { values_of({1900, 2000}, item, {.isolate = true}); },
               {"transform threw on rank", "at item 1999: no convergence"});
}

TEST_F(Isolate, AnItemThatHangsTimesOut) {
  const Item item = [](std::int64_t i) {
    if (i == 70) hang();
    return i;
  };
  EXPECT_EQ(errors_of({0, 100}, item, {.isolate = true, .item_timeout = 1}),
            (Errors{{70, "the item timed out after 1 s"}}));
}

TEST_F(Isolate, RetriesCountEveryKindOfFailure) {
  for (const bool isolate : {false, true}) {
    const std::array<SharedCounter, 3> tries;
    // Item n fails n + 1 times.
    const Item item = [&](std::int64_t i) {
      if (i >= 3) return i;
      tries.at(i).add(1);
      if (isolate && tries.at(i).get() == 2 && i > 0) std::abort();
      if (tries.at(i).get() <= i + 1)
        throw std::runtime_error("try " + std::to_string(tries.at(i).get()));
      return i;
    };
    EXPECT_EQ(errors_of({0, 50}, item, {.isolate = isolate, .retries = 2}), (Errors{{2, "try 3"}}));
    EXPECT_EQ((std::array{tries[0].get(), tries[1].get(), tries[2].get()}),
              (std::array<std::int64_t, 3>{2, 3, 3}));
  }
  const SharedCounter tries;
  const Item failing = [&](auto) -> std::int64_t {
    tries.add(1);
    throw std::runtime_error("no");
  };
  expect_error([&] { values_of({7, 8}, failing, {.retries = 3}); }, {"threw", "item 7: no"});
  EXPECT_EQ(tries.get(), 4);
}

TEST_F(Isolate, OptionsThatCannotBeHonouredAreErrors) {
  const auto refuses = [&](const RunOptions& options, const std::string& words) {
    expect_error([&] { values_of({0, 9}, std::identity{}, options); }, {words});
  };
  refuses({.item_timeout = 5}, "item_timeout needs isolate");
  refuses({.isolate = true, .item_timeout = -1}, "item_timeout must be");
  refuses({.retries = -1}, "retries must be");
  const support::Listing task;
  expect_error([&] { runtime.run(task, Interval{0, 9}, {.isolate = true}); },
               {"isolate applies only to map, transform and try_transform"});
  expect_error([&] { runtime.run(task, Interval{0, 9}, {.retries = 1}); }, {"retries applies"});
}

TEST_F(Isolate, InputsAndRowsMayBeLarge) {
  std::vector<std::string> inputs;
  inputs.reserve(200);
  for (int i = 0; i < 200; ++i) inputs.emplace_back(i % 50 == 9 ? 3 << 20 : 40 * i, char(i));
  const auto rows = runtime.try_transform(inputs,
                                          [](const std::string& input) {
                                            if (input.size() == 4000) std::abort();
                                            return input + input;
                                          },
                                          {.isolate = true});
  for (int i = 0; i < 200; ++i)
    EXPECT_TRUE(i == 100 ? !rows.at(i).value : rows.at(i).value == inputs[i] + inputs[i]) << i;
}

TEST_F(Isolate, AnItemCanReadItsRanksArraysAndCannotChangeThem) {
  const auto array = runtime.array<std::int64_t>(world_ranks() << 20);
  std::int64_t& own = *array.blocks().front().data();
  own = 7;
  EXPECT_THAT(values_of({0, 50}, [&](auto) { return own; }, {.isolate = true}), testing::Each(7));
  EXPECT_EQ(errors_of({8, 12}, [&](std::int64_t i) { return own = i; }, {.isolate = true}),
            Errors{});
  EXPECT_EQ(own, 7);
}

struct OldSolver {
  static constexpr bool thread_safe = false;

  struct Space {
    ~Space() { destroyed.add(getpid() == maker ? 1 : 1000); }
    const SharedCounter& destroyed;
    pid_t maker = getpid();
  };
  [[nodiscard]] Space make_workspace() const {
    on_make();
    return {destroyed};
  }
  std::string operator()(std::int64_t i, Space& space) const {
    return space.maker == getpid() ? row(i) : "another process made the workspace";
  }

  std::function<void()> on_make;
  std::function<std::string(std::int64_t)> row;
  const SharedCounter& destroyed;
};

class IsolateSolver : public Isolate {
 protected:
  /// The rows' sizes on rank 0, with -1 for one that failed.
  std::vector<std::int64_t> map(std::int64_t items, const std::function<void()>& on_make,
                                const std::function<std::string(std::int64_t)>& row) {
    std::vector<std::int64_t> sizes;
    const auto sink = [&](std::int64_t i, const rivno::Outcome<std::string>& made) {
      EXPECT_EQ(i, std::ssize(sizes));
      sizes.push_back(made.value ? std::ssize(*made.value) : -1);
    };
    runtime.map({0, items}, OldSolver{on_make, row, destroyed}, sink,
                {.fingerprint = "solver", .isolate = true});
    return sizes;
  }

  SharedCounter destroyed;
};

TEST_F(IsolateSolver, EachChildMakesAndDestroysItsWorkspace) {
  const SharedCounter made;
  // Rows of this size fill a worker's share of the memory for rows.
  const auto size_of = [](std::int64_t i) { return i < 300 ? i : i < 330 ? 2 << 20 : 5; };
  const auto sizes = map(
      400, [&] { made.add(1); },
      [&](std::int64_t i) {
        if (i % 100 == 50) std::abort();
        return std::string(size_of(i), 'x');
      });
  EXPECT_EQ(sizes.size(), runtime.is_root() ? 400 : 0);
  for (std::int64_t i = 0; i < std::ssize(sizes); ++i)
    EXPECT_EQ(sizes[i], i % 100 == 50 ? -1 : size_of(i));
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(destroyed.get(), made.get() - 4);
}

TEST_F(IsolateSolver, AWorkspaceThatCannotBeMadeFailsTheRun) {
  const auto row = [](auto) { return std::string(); };
  expect_error([&] { map(9, [] { throw std::runtime_error("no licence"); }, row); },
               {"make_workspace threw", "no licence"});
  expect_error([&] { map(9, std::abort, row); }, {"(SIGABRT) in make_workspace"});
}

TEST_F(IsolateSolver, OneThatIsNotThreadSafeUsesEveryWorker) {
  const SharedCounter children;
  const std::int64_t workers = 2 * world_ranks();
  const auto sizes = map(
      workers, [&] { children.add(1); },
      [&](auto) { return std::string(children.reaches(workers) ? 1 : 0, 'x'); });
  EXPECT_THAT(sizes, testing::Each(1));
}

TEST_F(Isolate, ARankWhoseWorkersAllWaitStillHandsOutItems) {
  const SharedCounter done;
  // Each of rank 0's two workers is held up in its first item.
  const bool waits = runtime.is_root() && world_ranks() > 1;
  const Item item = [&](std::int64_t i) {
    if (waits && !done.reaches(198)) throw std::runtime_error("the other ranks got no items");
    done.add(1);
    return i;
  };
  EXPECT_EQ(errors_of({0, 200}, item, {.isolate = true}), Errors{});
}

TEST_F(Isolate, NoProcessIsLeftHoweverTheCallEnds) {
  for (const std::string ending : {"well", "failure", "time limit"}) {
    const Descendants descendants;
    const SharedCounter hangs;
    const Item item = [&](std::int64_t i) {
      start_grandchild(i % 2 == 0);
      if (ending == "well") return i;
      if (ending == "failure" && i == 1 && hangs.reaches(1)) throw std::runtime_error("failure");
      hangs.add(1);
      hang();
    };
    const auto run = [&] {
      values_of({0, 2}, item, {.time_limit = ending == "time limit" ? 0.3 : 0, .isolate = true});
    };
    ending == "well" ? run() : expect_error(run, {ending});
    EXPECT_TRUE(descendants.are_gone()) << ending;
  }
}

TEST_F(Isolate, AFailedItemsProcessesAreGoneBeforeItsNextTry) {
  const SharedCounter grandchild;
  const Item item = [&](std::int64_t i) {
    if (grandchild.get() != 0) return kill(pid_t(grandchild.get()), 0) == 0 ? -1 : i;
    const pid_t process = start_grandchild(false);
    setpgid(process, process);
    grandchild.add(process);
    std::abort();
  };
  EXPECT_EQ(errors_of({0, 1}, item, {.isolate = true, .retries = 1}), Errors{});
}

TEST_F(Isolate, TheProgramMayIgnoreItsChildren) {
  const Descendants descendants;
  std::signal(SIGCHLD, SIG_IGN);
  const Item item = [](std::int64_t i) { return i == 5 ? (std::exit(7), i) : i; };
  EXPECT_EQ(errors_of({0, 9}, item, {.isolate = true}),
            (Errors{{5, "the item exited with status 7"}}));
  std::signal(SIGCHLD, SIG_DFL);
  EXPECT_TRUE(descendants.are_gone());
}

TEST_F(Isolate, OutputIsNeitherLostNorDoubledAndNoExitHandlerRuns) {
  static std::FILE* file = nullptr;
  file = std::tmpfile();
  std::atexit([] {
    if (file != nullptr) std::fputs("handler\n", file);
  });
  std::fputs("before\n", file);
  const Item item = [](std::int64_t i) {
    if (i == 300) std::abort();
    std::fputs("item\n", file);
    if (i == 400) std::exit(1);
    return i;
  };
  EXPECT_EQ(errors_of({0, 500}, item, {.isolate = true}).size(), 2);
  std::map<std::string, std::int64_t> lines;
  EXPECT_EQ(std::fseek(file, 0, SEEK_SET), 0);
  for (std::array<char, 32> line{}; std::fgets(line.data(), line.size(), file) != nullptr;)
    ++lines[line.data()];
  std::fclose(std::exchange(file, nullptr));
  EXPECT_EQ(support::world_sum(lines["item\n"]), 499);
  EXPECT_EQ(lines["before\n"], 1);
  EXPECT_EQ(lines.size(), 2);
}

TEST_F(Isolate, AChildMayUseOpenMpAfterItsRankHas) {
  const Item threads = [](auto) {
    std::int64_t count = 0;
#pragma omp parallel num_threads(2) reduction(+ : count)
    ++count;
    return count;
  };
  EXPECT_EQ(threads(0), 2);
  for (const bool isolate : {false, true})
    EXPECT_THAT(values_of({0, 8}, threads, {.isolate = isolate}), testing::Each(2));
}

}  // namespace
