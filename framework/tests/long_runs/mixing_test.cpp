// A checkpoint never mixes two problems, and does not refuse a change that makes no difference.
#include <random>

#include "sittings.hpp"

namespace {

using rivno::Interval;
using rivno::Runtime;
using Index = std::int64_t;
using testing::HasSubstr;

struct Adds {
  static Index merge(Index left, Index right) { return left + right; }
};

class Mixing : public testing::Test {
 protected:
  /// What the program throws, launched with these arguments. A refusal must leave the file as it
  /// is.
  template <class Program>
  std::string launch(const Program& program, std::vector<std::string> words = {}) {
    const std::string before = path_.read();
    words.insert(words.begin(), "program");
    std::vector<char*> pointers;
    pointers.reserve(words.size());
    for (std::string& word : words) pointers.push_back(word.data());
    int argc = static_cast<int>(pointers.size());
    char** argv = pointers.data();
    try {
      // With no thieves, rank 0 is sure to finish a piece.
      Runtime runtime(argc, argv,
                      {.balance = rivno::Balance::none, .checkpoint = path_.name, .resume = true});
      program(runtime);
      return "";
    } catch (const rivno::CheckpointError& error) {
      EXPECT_EQ(path_.read(), before);
      return error.what();
    }
  }

  support::SharedPath path_;
};

struct Visible : Adds {
  Index factor;
  std::vector<int> table{};
  [[nodiscard]] Index compute(Interval piece) const { return factor * Index(piece.size()); }
};

TEST_F(Mixing, OfAChangedMemberIsRefusedUnlessTheUserInsists) {
  const auto with = [](Index factor, Index expected) {
    return [=](Runtime& runtime) {
      EXPECT_EQ(runtime.run(Visible{{}, factor}, Interval{0, 100}), expected);
    };
  };
  EXPECT_EQ(launch(with(1, 100)), "");
  EXPECT_THAT(launch(with(5, 500)),
              testing::AllOf(HasSubstr("member factor is 5 now and 1 in the checkpoint"),
                             HasSubstr("Remove the file to start afresh"),
                             HasSubstr("--rivno-resume-anyway")));
  EXPECT_EQ(launch(with(5, 100), {"--rivno-resume-anyway"}), "");
  EXPECT_EQ(launch(with(5, 100)), "");
}

TEST_F(Mixing, OfOneChangedElementOfALaterRunIsRefused) {
  Visible task{{}, 1, std::vector<int>(100'000)};
  const auto program = [&](int element) {
    return [&, element](Runtime& runtime) {
      task.table[1001] = 0;
      runtime.run(task, Interval{0, 100});
      task.table[1001] = element;
      runtime.run(task, Interval{0, 100});
    };
  };
  EXPECT_EQ(launch(program(1)), "");
  EXPECT_THAT(launch(program(2)), HasSubstr("in run 2, member table is not the same"));
}

Index hidden_factor = 1;

struct Hidden : Adds {
  static Index compute(Interval piece) { return hidden_factor * Index(piece.size()); }
};
struct HiddenTally : Adds, support::Commutes {
  static Index identity() { return 0; }
  static void accumulate(Interval piece, Index& sum) { sum += Hidden::compute(piece); }
};
struct HiddenTree {
  static void children(int level, rivno::Children<int>& out) {
    for (int child = 0; child < 2 && level < 8; ++child) out.push(level + 1);
  }
  static Index value(int /*level*/) { return hidden_factor; }
};

TEST_F(Mixing, OfAHiddenParameterIsFoundByTheWitness) {
  const std::vector<std::function<void(Runtime&)>> programs{
      [](Runtime& runtime) { runtime.run(Hidden{}, Interval{0, 1000}); },
      [](Runtime& runtime) { runtime.run(HiddenTally{}, Interval{0, 1000}); },
      [](Runtime& runtime) { runtime.search(HiddenTree{}, 0); },
      [](Runtime& runtime) { runtime.submit(Hidden{}, Interval{0, 1000}).get(); },
      [](Runtime& runtime) {
        runtime.reduce({0, 1000}, Index{0}, [](Index) { return hidden_factor; });
      }};
  for (const auto& program : programs) {
    path_.write("");
    hidden_factor = 1;
    EXPECT_EQ(launch(program), "");
    EXPECT_EQ(launch(program), "");
    hidden_factor = 5;
    EXPECT_THAT(launch(program), HasSubstr("a parameter or an input has changed"));
  }
}

TEST_F(Mixing, OfAHiddenParameterIsFoundWhereRankZeroFinishedNoPiece) {
  if (support::world_ranks() == 1) GTEST_SKIP() << "it needs another rank";
  std::atomic<Index> early_items = 0;
  double limit = 0.1;
  const auto program = [&](Runtime& runtime) {
    using Clock = std::chrono::steady_clock;
    const auto early = Clock::now() + std::chrono::duration<double>(limit / 2);
    const auto item = [&](Index) {
      support::nap(1e-3);
      if (Clock::now() < early) ++early_items;
      return hidden_factor;
    };
    rivno::RunOptions options;
    options.idle_ranks = {0};
    options.time_limit = limit;
    try {
      runtime.reduce({0, 1 << 30}, Index{0}, item, {}, options);
    } catch (const rivno::Stopped&) {
      return;
    }
    ADD_FAILURE() << "the run was not cut short";
  };
  hidden_factor = 1;
  while (support::world_sum(early_items >= 3) == 0) {
    limit *= 2;
    path_.write("");
    ASSERT_EQ(launch(program), "");
  }
  hidden_factor = 5;
  EXPECT_THAT(launch(program), HasSubstr("a parameter or an input has changed"));
}

TEST_F(Mixing, IsNotFearedFromANewOutputNameOrATimestamp) {
  hidden_factor = 1;
  for (const int time : {1, 2}) {
    const auto program = [time](Runtime& runtime) {
      runtime.from_root([time] { return time; });
      EXPECT_EQ(runtime.run(Hidden{}, Interval{0, 1000}), 1000);
    };
    EXPECT_EQ(launch(program, {"out-" + std::to_string(time)}), "");
  }
}

struct Random : Adds {
  static Index compute(Interval /*piece*/) {
    static std::atomic<Index> draws = 0;
    return ++draws;
  }
};

TEST_F(Mixing, WithNoWitnessIsFearedFromAnyArgumentOrValueFromRoot) {
  const auto seeded = [](int seed) {
    return [seed](Runtime& runtime) {
      runtime.from_root([seed] { return seed; });
      runtime.run(Random{}, Interval{0, 1000});
    };
  };
  EXPECT_EQ(launch(seeded(1), {"--n=1"}), "");
  EXPECT_EQ(launch(seeded(1), {"--threads=2", "--n=1"}), "");
  EXPECT_THAT(launch(seeded(1), {"--n=2"}),
              HasSubstr("arguments were '--n=1' and are now '--n=2'"));
  EXPECT_THAT(launch(seeded(2), {"--n=1"}), HasSubstr("from_root"));
}

TEST_F(Mixing, OfOtherInputsIsRefusedButMoreInputsKeepTheRows) {
  std::atomic<Index> calls = 0;
  const auto over = [&](const std::vector<Index>& inputs) {
    return [&calls, inputs](Runtime& runtime) {
      calls = 0;
      const auto same = [&](Index input) { return ++calls, input; };
      EXPECT_EQ(runtime.transform(inputs, same, {.fingerprint = "same"}), inputs);
    };
  };
  EXPECT_EQ(launch(over({1, 2, 3})), "");
  EXPECT_THAT(launch(over({1, 2, 4})), HasSubstr("its inputs differ"));
  EXPECT_EQ(launch(over({1, 2, 3, 4, 5})), "");
  EXPECT_EQ(support::world_sum(calls), 2);
}

struct CountsBytes : Adds {
  rivno::File file;
  static Index compute(Interval piece) { return Index(piece.size()); }
};

TEST_F(Mixing, OfAnEditedFileIsRefused) {
  const support::SharedPath input(".input");
  const auto program = [&](Runtime& runtime) {
    runtime.run(CountsBytes{{}, runtime.file(input.name)}, Interval{0, 9});
  };
  for (int launches = 0; launches < 2; ++launches) {
    input.write("some text");
    EXPECT_EQ(launch(program), "");
  }
  input.write("same size");
  EXPECT_THAT(launch(program), HasSubstr("is not the same now as in the checkpoint"));
}

TEST_F(Mixing, OfTwoJobsIsRefusedAlsoOnceTheFileIsReplaced) {
  Runtime first(MPI_COMM_WORLD, {.checkpoint = path_.name, .checkpoint_every = 1e-3});
  const auto second = [&] { Runtime(MPI_COMM_WORLD, {.checkpoint = path_.name, .resume = true}); };
  support::expect_error(second, {"in use by another job"});
  first.run(Hidden{}, Interval{0, 9});
  while (support::world_sum(Index(path_.read().empty())) > 0) support::nap(1e-3);
  support::expect_error(second, {"in use by another job"});
}

TEST_F(Mixing, OfWorkFromRanksWithDifferentDataLeavesNothingOfIt) {
  if (support::world_ranks() == 1) GTEST_SKIP();
  std::vector<Index> input(1000, support::world_rank() == 0 ? 1 : 0);
  const auto item = [&](Index i) { return input[i]; };
  const rivno::Options options{.checkpoint = path_.name, .checkpoint_every = 1e-3, .resume = true};
  support::expect_error([&] { Runtime(MPI_COMM_WORLD, options).reduce({0, 1000}, Index{0}, item); },
                        {"different data"});
  input.assign(1000, 1);
  EXPECT_EQ(Runtime(MPI_COMM_WORLD, options).reduce({0, 1000}, Index{0}, item), 1000);
}

TEST_F(Mixing, OfALaterRunWithNoWitnessIsRefusedAfterAnEarlierOneHasMatched) {
  const auto program = [](Runtime& runtime) {
    runtime.run(Visible{{}, 1}, Interval{0, 100});
    runtime.run(Visible{{}, 0}, Interval{0, 100});
  };
  EXPECT_EQ(launch(program, {"2"}), "");
  EXPECT_THAT(launch(program, {"5"}), HasSubstr("in run 2, the program's arguments were '2'"));
}

}  // namespace
