// Flags, variables and fields.
#include "config/flags.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <rivno/error.hpp>

namespace rivno::detail {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

// Leaves in `words` what the program would still see.
Options parse(Words& words, const Options& defaults = {}) {
  words.insert(words.begin(), "app");
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  int argc = static_cast<int>(words.size());
  const Words flags = take_flags(argc, argv.data(), defaults.bare_flags);
  EXPECT_EQ(argv[argc], nullptr);
  words = Words(argv.begin() + 1, argv.begin() + argc);
  Options options = apply_flags(defaults, flags);
  validate(options, 8);
  return options;
}

std::string complaint(Words words) {
  try {
    parse(words);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Flags, AreTakenByTheirWholeNameAndOnlyBeforeTwoDashes) {
  Words words{
      "--bal=x",   "--balance=single", "--threads-x=1",   "--threads",       "3",        "--stats",
      "input.txt", "--rivno-grain=64", "--stack-size=8M", "--hierarchy=2x4", "--other=", "--",
      "--pieces=9"};
  const Options options = parse(words);
  EXPECT_THAT(words,
              ElementsAre("--bal=x", "--threads-x=1", "input.txt", "--other=", "--", "--pieces=9"));
  EXPECT_EQ(options.balance, Balance::single);
  EXPECT_EQ(options.threads, 3);
  EXPECT_TRUE(options.stats);
  EXPECT_EQ(options.grain.items, 64);
  EXPECT_EQ(options.stack_size, 8 << 20);
  EXPECT_THAT(options.hierarchy, ElementsAre(2, 4));
  EXPECT_EQ(options.pieces, 0);
}

TEST(Flags, BareNamesCanBeLeftToTheProgram) {
  Words words{"--threads=many", "--rivno-threads=2"};
  EXPECT_EQ(parse(words, {.bare_flags = false}).threads, 2);
  EXPECT_THAT(words, ElementsAre("--threads=many"));
  EXPECT_THAT(flags_help(false), HasSubstr("--rivno-threads"));
}

TEST(Flags, OverrideVariablesWhichOverrideFields) {
  setenv("RIVNO_THREADS", "5", 1);
  setenv("RIVNO_PIECES", "nonsense", 1);
  setenv("RIVNO_STATS", "0", 1);
  Words words{"--pieces=6", "--pieces=7"};
  const Options options =
      parse(words, {.balance = Balance::none, .pieces = 2, .threads = 2, .stats = true});
  EXPECT_EQ(options.balance, Balance::none);
  EXPECT_EQ(options.threads, 5);
  EXPECT_EQ(options.pieces, 7);
  EXPECT_FALSE(options.stats);
  EXPECT_THAT(complaint({}), HasSubstr("--pieces (from RIVNO_PIECES) cannot be 'nonsense'"));
  for (const char* name : {"RIVNO_THREADS", "RIVNO_PIECES", "RIVNO_STATS"}) unsetenv(name);
}

TEST(Flags, ABadValueIsNamedWithWhatIsAllowed) {
  EXPECT_EQ(complaint({"--balance=best"}),
            "--balance cannot be 'best'; allowed: all-topo, all, single-split, single, none");
  for (const std::string flag :
       {"--threads=0", "--threads=-1", "--threads=2x", "--pieces=99999999999999999999", "--grain=0",
        "--hierarchy=4x", "--stack-size=1K", "--stack-size=99999999999G", "--stats=maybe",
        "--report", "--backend=", "--transfer=soon", "--transfer-memory=1K", "--time-limit=0",
        "--time-limit=1h", "--checkpoint=", "--checkpoint-every=nan", "--checkpoint-every=-1"}) {
    EXPECT_THAT(complaint({flag}),
                testing::AllOf(testing::StartsWith(flag.substr(0, flag.find('='))),
                               HasSubstr("allowed: ")));
  }
  EXPECT_EQ(complaint({"--rivno-balanse=all"}), "there is no flag --rivno-balanse");
  EXPECT_THAT(complaint({"--hierarchy=4x8"}), HasSubstr("declares 32 ranks, but the job has 8"));
  EXPECT_THAT(complaint({"--balance=single", "--distribute=cyclic"}), HasSubstr("makes no sense"));
}

TEST(Flags, PatienceHasNoShortName) {
  Words words{"--patience=5", "--rivno-patience=2.5"};
  EXPECT_EQ(parse(words).patience, 2.5);
  EXPECT_THAT(words, ElementsAre("--patience=5"));
  EXPECT_THAT(complaint({"--rivno-patience=0"}), HasSubstr("allowed: "));
}

TEST(Flags, CheckModesRefuseWhatMakesNoSense) {
  Words words{"--compare=a", "--check=laws", "--check-tolerance=0"};
  EXPECT_TRUE(parse(words).reproducible);
  EXPECT_THAT(complaint({"--check=all"}), HasSubstr("allowed: none, laws, devices"));
  EXPECT_THAT(complaint({"--check=laws", "--check-tolerance=nan"}), HasSubstr("allowed: "));
  EXPECT_EQ(complaint({"--check-tolerance=1e-3"}), "accepted");
  EXPECT_THAT(complaint({"--record=a", "--compare=b"}), HasSubstr("two launches"));
  EXPECT_THAT(complaint({"--record=a", "--checkpoint=b"}), HasSubstr("cannot go with"));
  EXPECT_THAT(complaint({"--check=devices", "--backend=tbb"}), HasSubstr("needs a GPU"));
}

}  // namespace
}  // namespace rivno::detail
