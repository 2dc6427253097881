// Checkpoints that must not be used, and work that cannot be saved.
#include "sittings.hpp"

namespace {

struct Scaled {
  std::int64_t factor = 1;

  [[nodiscard]] auto fingerprint() const { return std::tuple(factor, std::string("scaled")); }
  [[nodiscard]] std::int64_t compute(rivno::Interval piece) const {
    support::nap(1e-3);
    return factor * (piece.end - piece.begin);
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return left + right; }
};

constexpr rivno::Interval too_many{0, std::int64_t{1} << 40};

class Refusal : public testing::Test {
 protected:
  Refusal() {
    rivno::Runtime runtime(MPI_COMM_WORLD,
                           {.grain = 1, .time_limit = 0.01, .checkpoint = path_.name});
    EXPECT_THROW(runtime.run(Scaled{}, too_many), rivno::Stopped);
  }

  template <class Program>
  void expect_untouched(rivno::Options options, const Program& program, const std::string& cause) {
    const std::string before = path_.read();
    options.checkpoint = path_.name;
    options.checkpoint_every = 1e-3;
    std::string text = "nothing was thrown";
    try {
      rivno::Runtime runtime(MPI_COMM_WORLD, options);
      program(runtime);
    } catch (const rivno::CheckpointError& error) {
      text = error.what();
    }
    EXPECT_THAT(text, testing::HasSubstr(cause));
    EXPECT_EQ(path_.read(), before);
  }

  support::SharedPath path_;
};

TEST_F(Refusal, OfAnotherProblemNamesTheDifference) {
  const auto running = [](const auto& task, rivno::Interval root) {
    return [=](rivno::Runtime& runtime) { runtime.run(task, root); };
  };
  expect_untouched({.resume = true}, running(Scaled{2}, too_many), "its parameters differ");
  expect_untouched({.resume = true}, running(Scaled{}, {1, too_many.end}),
                   "its whole problem differs");
  expect_untouched({.resume = true}, running(support::Listing{}, too_many), "not support::Listing");
  expect_untouched({.reproducible = true, .resume = true}, running(Scaled{}, too_many),
                   "without --reproducible");
  expect_untouched({}, running(Scaled{}, too_many), "add --resume");
}

TEST_F(Refusal, OfADamagedFileNamesTheCause) {
  const std::string whole = path_.read();
  const auto expect_refusal = [&](const std::string& bytes, const std::string& cause) {
    path_.write(bytes);
    expect_untouched({.resume = true}, [](rivno::Runtime&) {}, cause);
  };
  expect_refusal("my thesis", "is not a Rivno checkpoint");
  expect_refusal(std::string(whole).replace(8, 1, "\3"), "has format version 3");
  for (std::size_t at = 12; at < whole.size(); at += 1 + whole.size() / 12) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ 4);
    expect_refusal(flipped, "is damaged");
    expect_refusal(whole.substr(0, at), "is damaged");
  }
}

TEST_F(Refusal, OfAReportOrATraceThatWouldOverwriteIt) {
  const std::string before = path_.read();
  for (const auto output : {&rivno::Options::report, &rivno::Options::trace}) {
    rivno::Options options{.checkpoint = path_.name, .resume = true};
    options.*output = "/." + path_.name;
    support::expect_error([&] { rivno::Runtime(MPI_COMM_WORLD, options); },
                          {"is also the file of --checkpoint"});
    EXPECT_EQ(path_.read(), before);
  }
}

struct Filling {
  rivno::Array<int> array;

  void needs(rivno::Interval piece, rivno::Needs& needs) const { needs.writes(array, piece); }
  static int compute(rivno::Interval /*piece*/) { throw std::logic_error("it started"); }
  static int merge(int left, int /*right*/) { return left; }
};

TEST(Unsaveable, WorkThatWritesIsRefusedBeforeItStarts) {
  const support::SharedPath path;
  rivno::Runtime runtime(MPI_COMM_WORLD, {.checkpoint = path.name});
  std::vector<int> cells(10);
  EXPECT_THROW(runtime.for_each(std::span(cells), [](int& cell) { cell = 1; }),
               rivno::CheckpointError);
  EXPECT_THROW(runtime.parallel_for({0, 10}, [&](std::int64_t i) { cells[i] = 1; },
                                    {.external_effects = true}),
               rivno::CheckpointError);
  EXPECT_EQ(cells, std::vector<int>(10));
  support::expect_error(
      [&] { runtime.run(Filling{runtime.array<int>(10)}, rivno::Interval{0, 10}); },
      {"--checkpoint cannot save", "distributed array"});
}

TEST(Unsaveable, APathThatCannotBeWrittenIsRefusedAtOnce) {
  const support::SharedPath path;
  support::expect_error([&] { rivno::Runtime(MPI_COMM_WORLD, {.checkpoint = path.name + "/x"}); },
                        {"cannot be written", "No such file"});
  support::expect_error([] { rivno::Runtime(MPI_COMM_WORLD, {.resume = true}); },
                        {"--resume needs --checkpoint"});
}

TEST(Unsaveable, OnlyAProgramThatRanToItsEndIsStartedAfresh) {
  const support::SharedPath path;
  for (const std::int64_t factor : {2, 3}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.checkpoint = path.name});
    EXPECT_EQ(runtime.run(Scaled{factor}, rivno::Interval{0, 4}), 4 * factor);
  }
}

}  // namespace
