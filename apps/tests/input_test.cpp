// What programs read, without MPI: their arguments, and Matrix Market files.
#include "command_line.hpp"
#include "matrix/reader.hpp"
#include "tests/shell.hpp"

namespace {

template <class F>
std::string usage_error_of(const F& step) {
  try {
    step();
    return "no error";
  } catch (const cli::UsageError& error) {
    return error.what();
  }
}

struct CopyFlags : cli::CommandLine {
  explicit CopyFlags(bool many) {
    flag("force", force, "overwrite");
    argument("TO", to, "the target");
    if (many) argument("FILE", files, "the sources");
    if (!many) optional_argument("FILE", file, "the source");
  }

  bool force = false;
  std::string to;
  std::string file = "preset";
  std::vector<std::string> files;
};

TEST(Arguments, FillInOrderAmongSwitches) {
  CopyFlags list(true);
  list.parse({"a", "--force", "b", "--", "--c"});
  EXPECT_TRUE(list.force && list.given("force"));
  EXPECT_EQ(list.to, "a");
  EXPECT_THAT(list.files, testing::ElementsAre("b", "--c"));

  CopyFlags fewest(false);
  fewest.parse({"a"});
  EXPECT_FALSE(fewest.force || fewest.given("force"));
  EXPECT_EQ(fewest.file, "preset");

  CopyFlags both(false);
  both.parse({"a", "b"});
  EXPECT_EQ(both.file, "b");
}

TEST(Arguments, TooFewOrTooManyAreRefused) {
  const auto refusal = [](bool many, const std::vector<std::string>& words) {
    return usage_error_of([&] { CopyFlags(many).parse(words); });
  };
  EXPECT_EQ(refusal(false, {}), "missing TO; see --help");
  EXPECT_EQ(refusal(true, {"a"}), "missing FILE...; see --help");
  EXPECT_EQ(refusal(false, {"a", "b", "c"}), "unexpected argument 'c'; see --help");
  EXPECT_EQ(refusal(false, {"a", ""}), "an empty word cannot be [FILE]; see --help");
  EXPECT_THAT(refusal(false, {"a", "--force=no"}), testing::HasSubstr("does not take any"));
}

TEST(Arguments, SettingsFollowValuesAndNotTheirSpelling) {
  const auto settings = [](const std::vector<std::string>& words) {
    CopyFlags line(false);
    std::int64_t count = 1000;
    std::string log;
    line.flag("count", count, {0, 9999}, "");
    line.flag("log", log, {}, "");
    line.parse(words);
    return line.settings({"log"});
  };
  EXPECT_EQ(settings({"a"}), "--count=1000 --force=false");
  EXPECT_EQ(settings({"b", "--count", "1e3", "--log=c"}), settings({"a"}));
  EXPECT_EQ(settings({"--force", "a", "--count=2"}), "--count=2 --force=true");
}

TEST(Arguments, HelpShowsThemAndNeedsNone) {
  CopyFlags line(true);
  line.parse({"--help"});
  EXPECT_EQ(line.usage(), "[FLAGS] TO FILE...");
  EXPECT_EQ(CopyFlags(false).usage(), "[FLAGS] TO [FILE]");
  EXPECT_THAT(line.help(), testing::ContainsRegex("FILE\\.\\.\\. +the sources\n.*--force +overw"));
}

class MatrixMarket : public Shell {
 protected:
  using Dense = std::vector<std::vector<double>>;

  matrix::Reader open(const std::string& text, const matrix::Limits& limits = {}) {
    std::ofstream(folder / "a.mtx") << text;
    return matrix::Reader(folder / "a.mtx", limits);
  }

  Dense dense(const std::string& text, const matrix::Limits& limits = {}) {
    matrix::Reader reader = open(text, limits);
    Dense cells(reader.header().rows, std::vector<double>(reader.header().columns));
    while (const auto entry = reader.next()) cells.at(entry->row).at(entry->column) += entry->value;
    return cells;
  }

  const std::string banner = "%%MatrixMarket matrix ";
};

TEST_F(MatrixMarket, EveryKindIsExpanded) {
  const std::vector<std::pair<std::string, Dense>> cases{
      {"coordinate real general\n2 3 3\n1 3 1.5\n2 1 -2\n1 3 1\n", {{0, 0, 2.5}, {-2, 0, 0}}},
      {"coordinate integer symmetric\n2 2 2\n1 1 7\n2 1 -3\n", {{7, -3}, {-3, 0}}},
      {"coordinate real Hermitian\n2 2 2\n1 1 7\n2 1 -3\n", {{7, -3}, {-3, 0}}},
      {"coordinate pattern symmetric\n2 2 2\n1 2\n2 2\n", {{0, 1}, {1, 1}}},
      {"coordinate real skew-symmetric\n2 2 2\n2 1 4\n1 1 0\n", {{0, -4}, {4, 0}}},
      {"array real general\n2 3\n1\n2\n3\n4\n5\n6\n", {{1, 3, 5}, {2, 4, 6}}},
      {"array integer symmetric\n2 2\n1\n2\n3\n", {{1, 2}, {2, 3}}},
      {"array real skew-symmetric\n3 3\n1\n2\n3\n", {{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}},
      {"coordinate real general\n0 0 0\n", {}}};
  for (const auto& [text, cells] : cases) EXPECT_EQ(dense(banner + text), cells) << text;
}

TEST_F(MatrixMarket, IsReadAsPeopleSaveIt) {
  EXPECT_EQ(dense("\xEF\xBB\xBF\r\n%%matrixmarket  MATRIX\tCoordinate Double General \r\n\r\n"
                  " % note\r\n 1  5 5\r\n\r\n1\t1\t+12.\r\n% more\r\n1 2 -2.5D+1\r\n"
                  "1 3 1e-999\r\n1 4 .5 % half\r\n1 5 2E2"),
            (Dense{{12, -25, 0, 0.5, 200}}));
}

TEST_F(MatrixMarket, IsReadThroughGzipWhoseDamageIsNamed) {
  constexpr int rows = 50'000;
  std::string text = banner + "array integer general\n" + std::to_string(rows) + " 1\n";
  for (int row = 0; row < rows; ++row) text += std::to_string(row) + "\n";
  const Dense expected = dense(text);
  const std::string packed = shell("gzip <a.mtx").out;
  EXPECT_EQ(dense(packed), expected);
  EXPECT_EQ(dense(shell("zcat <a.mtx >t; (head -c 999 t | gzip; tail -c +1000 t | gzip)").out),
            expected);

  for (const std::size_t kept : {std::size_t{5}, packed.size() / 2, packed.size() - 1}) {
    EXPECT_THAT(usage_error_of([&] { dense(packed.substr(0, kept)); }),
                testing::HasSubstr("a.mtx': the gzip file is cut short"));
  }
  // Most of these give wrong text long before the checksum shows it.
  for (const std::size_t place : {std::size_t{200}, packed.size() / 2, packed.size() - 6}) {
    std::string damaged = packed;
    damaged[place] ^= 1;
    EXPECT_THAT(usage_error_of([&] { dense(damaged); }),
                testing::HasSubstr("a.mtx': the gzip file is"));
  }
}

TEST_F(MatrixMarket, IntegersKeepEveryDigit) {
  const std::string huge(400, '9');
  const std::string text = banner + "array integer skew-symmetric\n3 3\n+10.0\n-20\n" + huge;
  matrix::Reader reader = open(text, {.huge_integers = true});
  std::vector<std::string> texts;
  while (const auto entry = reader.next()) texts.emplace_back(entry->text);
  EXPECT_THAT(texts, testing::ElementsAre("10", "-10", "-20", "20", huge, "-" + huge));
  EXPECT_THAT(usage_error_of([&] { dense(text); }), testing::EndsWith("9...' is too large"));
}

TEST_F(MatrixMarket, AFaultIsNamedWithItsFileAndLine) {
  const std::string real = banner + "coordinate real general\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1: the file is empty"},
      {"2 2 0\n", "1: a Matrix Market file must start with %%MatrixMarket, not '2'"},
      {std::string("\xFF\xFE%\0%\0", 6), "1: this is not ASCII or UTF-8"},
      {banner + "array real general\r1 1\r1\r", "1: a carriage return"},
      {banner + "coordinate complex general\n", "1: complex matrices are not supported"},
      {banner + "coordinate complex hermitian\n", "1: complex matrices are not supported"},
      {banner + "sparse real general\n", "1: expected coordinate or array, not 'sparse'"},
      {banner + "array pattern general\n", "1: a pattern has no values"},
      {real + "% only\n", "2: the file ends before the matrix's size"},
      {real + std::string(2 << 20, '1'), "2: the line is over 1048576 bytes"},
      {real + "101 2 0\n", "2: the number of rows must be a whole number from 0 to 100, not '101'"},
      {real + "2 -2 0\n", "2: the number of columns must"},
      {real + "2 2 99999999999999999999\n", "2: the number of entries must"},
      {banner + "array real general\n100 11\n", "2: the array has 1100 entries, and the limit is"},
      {banner + "array real symmetric\n2 3\n", "2: a matrix with a symmetry must be square"},
      {real + "2 2 1000\n1 1 1\n", "3: the file ends after 1 of its 1000 entries"},
      {real + "2 2 1\n1 1 1\n\n2 2 1\n", "5: there are more entries than the header's 1"},
      {real + "2 3 1\n3 1 1\n", "3: the row must be a whole number from 1 to 2, not '3'"},
      {real + "2 3 1\n1 0 1\n", "3: the column must be a whole number from 1 to 3, not '0'"},
      {real + "2 2 1\n1 1", "3: the value must be a finite number"},
      {real + "2 2 1\n1 1 1,5\n", "3: the value must be a finite number such as -1.5e3, not '1,5'"},
      {real + "2 2 1\n1\x1b[2J 1 1\n",
       "3: the row must be a whole number from 1 to 2, not '1\\x1b["},
      {real + "2 2 1\n1 1 nan\n", "3: the value must be a finite number"},
      {real + "2 2 1\n1 1 1e999\n", "3: the value must be a finite number"},
      {real + "2 2 1\n1 1 1 2\n", "3: expected the end of the line, not '2'"},
      {banner + "array integer general\n1 1\n1.50\n", "3: the value must be an integer"},
      {banner + "coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "3: a skew-symmetric matrix has"},
      {banner + "coordinate pattern symmetric\n2 2 2\n2 1\n1 2\n", "4: there are entries on both"}};
  for (const auto& fault : cases) {
    EXPECT_THAT(usage_error_of([&] { dense(fault.first, {100, 1000}); }),
                testing::HasSubstr("a.mtx:" + fault.second));
  }
  EXPECT_THAT(usage_error_of([&] { return matrix::Reader(folder / "none"); }),
              testing::EndsWith("none': No such file or directory"));
  EXPECT_THAT(usage_error_of([&] { return matrix::Reader(folder); }),
              testing::EndsWith("Is a directory"));
}

}  // namespace
