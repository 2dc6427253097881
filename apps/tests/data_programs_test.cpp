// The programs on distributed arrays and files give the known answers on any ranks.
#include <png.h>

#include <cmath>
#include <random>

#include "launch.hpp"
#include "spmv/power_law.hpp"

namespace {

class DataApps : public Apps {
 protected:
  void write_matrix(const std::string& name, const std::string& lines) {
    write(name, "%%MatrixMarket matrix coordinate real general\n" + lines);
  }
};

// The program checks its product against a sum that it works out apart.
TEST_F(DataApps, MatmulIsTheSameOnAnyRanksAndUnderASmallCap) {
  const std::string command = "matmul --n=301 --backend=tbb ";
  const auto alone = result(1, command);
  EXPECT_EQ(result(4, command + "--threads=2"), alone);
  const auto capped = json(3, command + "--transfer-memory=512K");
  EXPECT_EQ(capped["result"], alone);
  EXPECT_GT(capped["run"]["bytes_moved"], 0);
  EXPECT_LE(capped["run"]["peak_buffer_bytes"], 512 << 10);
}

TEST_F(DataApps, SyntheticItemsComeFromARankThatComputesNothing) {
  const auto run = json(2,
                        "synthetic --items=50 --item-seconds=1e-4 --item-bytes=64K --data-on=0 "
                        "--transfer-memory=1M --rivno-private-arrays")["run"];
  EXPECT_EQ(run["per_rank"][0]["pieces"], 0);
  EXPECT_GT(run["bytes_moved"], 2 << 20);
  EXPECT_LE(run["peak_buffer_bytes"], 1 << 20);
}

// The plate's four rotations add up to one whose edges are all at 100.
TEST_F(DataApps, HeatSettlesAtAQuarterOfTheHotEdge) {
  const auto settled = result(1, "heat --size=9 --sweeps=1e6 --tolerance=1e-9");
  EXPECT_NEAR(settled["centre"], 25, 1e-7);
  EXPECT_LE(settled["change"], 1e-9);
  EXPECT_LT(settled["sweeps"], 1000);

  const auto one_cell = result(3, "heat --size=3");
  EXPECT_EQ(one_cell["centre"], 25);
  EXPECT_EQ(one_cell["sweeps"], 2);
}

TEST_F(DataApps, HeatAndItsPictureAreTheSameOnAnyRanks) {
  const std::string command = "heat --size=1100 --sweeps=10 ";
  EXPECT_EQ(result(1, command + "--output=1.png"),
            result(3, command + "--output=3.png --threads=2 --transfer-memory=256K"));
  EXPECT_TRUE(read("1.png") == read("3.png"));

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  ASSERT_TRUE(png_image_begin_read_from_file(&image, (folder / "3.png").c_str()));
  ASSERT_EQ(image.width, 1024);
  image.format = PNG_FORMAT_RGB;
  using Colour = std::array<std::uint8_t, 3>;
  std::vector<Colour> pixels(image.width * image.height);
  ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  // The top and bottom edges, and the middles of squares at 20 and 80 degrees.
  EXPECT_EQ(pixels[512], (Colour{255, 255, 255}));
  EXPECT_EQ(pixels[1023 * 1024 + 512], (Colour{0, 0, 0}));
  EXPECT_EQ(pixels[64 * 1024 + 64], (Colour{153, 0, 0}));
  EXPECT_EQ(pixels[960 * 1024 + 64], (Colour{255, 255, 102}));
}

TEST_F(DataApps, SpmvGivesKnownNorms) {
  // Rows 2 and 4 are empty, and (1, 3) comes twice. The powers give (3, 0, 4, 0) and (12, 0, 3, 0).
  write_matrix("a.mtx", "4 4 4\n3 4 3\n1 3 1\n3 1 1\n1 3 2\n");
  write_matrix("wide.mtx", "2 5 2\n1 5 3e200\n2 1 -4e200\n");
  write_matrix("tiny.mtx", "2 1 2\n1 1 3e-200\n2 1 4e-200\n");
  write_matrix("empty.mtx", "0 0 0\n");
  for (const int ranks : {1, 3}) {
    EXPECT_EQ(result(ranks, "spmv a.mtx --iterations=2")["norm"], std::sqrt(153));
    EXPECT_DOUBLE_EQ(result(ranks, "spmv wide.mtx")["norm"], 5e200);
    EXPECT_EQ(result(ranks, "spmv empty.mtx")["norm"], 0);
  }
  EXPECT_EQ(result(1, "spmv a.mtx")["norm"], 5);
  EXPECT_DOUBLE_EQ(result(1, "spmv tiny.mtx")["norm"], 5e-200);
}

TEST_F(DataApps, SpmvAgreesWithAPlainLoopOnAGeneratedMatrixAndItsFile) {
  const spmv::PowerLaw law{.rows = 8000, .seed = 7};
  const std::vector<spmv::Entry> entries = law.generate({0, law.rows}).entries;
  ASSERT_GT(entries.size(), 1 << 16) << "the file must be more than one batch";
  std::vector<double> x(law.rows, 1);
  for (int k = 0; k < 3; ++k) {
    std::vector<double> y(law.rows);
    for (const auto [row, column, value] : entries) y[row] += value * x[column];
    x = y;
  }
  const auto alone = result(1, "spmv --rows=8000 --seed=7 --iterations=3");
  EXPECT_NEAR(alone["norm"], std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0)),
              1e-9);
  EXPECT_EQ(alone["entries"], entries.size());
  EXPECT_EQ(result(3, "spmv --rows=8000 --seed=7 --iterations=3 --threads=2"), alone);

  std::ostringstream lines;
  lines.precision(17);
  lines << "8000 8000 " << entries.size() << '\n';
  for (const auto [row, column, value] : entries) {
    lines << row + 1 << ' ' << column + 1 << ' ' << value << '\n';
  }
  write_matrix("law.mtx", lines.str());
  EXPECT_EQ(result(3, "spmv law.mtx --iterations=3"), alone);
}

TEST_F(DataApps, SpmvNamesWhatIsWrongOnce) {
  write_matrix("bad.mtx", "2 2 2\n1 1 1\n3 1 1\n");
  write_matrix("wide.mtx", "1 2 0\n");
  write_matrix("huge.mtx", "1 1 1\n1 1 1e200\n");
  for (const int ranks : {1, 3}) expect_refusal(ranks, "spmv bad.mtx", 2, "bad.mtx:4: the row");
  expect_refusal(3, "spmv wide.mtx --iterations=2", 2, "needs a square matrix, not 1 x 2");
  expect_refusal(3, "spmv huge.mtx --iterations=2", 1, "overflows");
  expect_refusal(1, "spmv huge.mtx --seed=2", 2, "--seed is for a generated matrix");
}

TEST_F(DataApps, WordsAreWholeWhereverTheCutsFall) {
  std::mt19937 random(1);
  std::map<std::string, int> known;
  std::string text;
  for (int i = 0; i < 1500; ++i) {
    const std::string word =
        i % 500 == 0 ? std::string(5000, 'x') + 'y' : std::to_string(random() % 300);
    ++known[word];
    text += word + std::string(1 + random() % 2, " \t\n\v\f\r"[random() % 6]);
  }
  write("text", text);
  const auto alone = result(1, "words text --top=1000");
  EXPECT_EQ(alone["words"], 1500);
  EXPECT_EQ(alone["distinct"], known.size());
  known[std::string(200, 'x') + " ..."] = 3;
  for (const auto& row : alone["top"]) EXPECT_EQ(row[1], known[row[0]]) << row[0];
  for (const std::string flags :
       {"--grain=1", "--transfer-memory=4K --threads=2", "--reproducible --distribute=cyclic"}) {
    EXPECT_EQ(result(3, "words text --top=1000 " + flags), alone) << flags;
  }
}

TEST_F(DataApps, WordsEndWithTheirFilesOfWhichThereMayBeMoreThanDescriptors) {
  for (int i = 0; i < 300; ++i) write("part" + std::to_string(i), i % 3 == 0 ? "" : "ab cd");
  const auto expected = R"({"words": 400, "distinct": 2, "top": [["ab", 200], ["cd", 200]]})"_json;
  for (const int ranks : {1, 3}) {
    EXPECT_EQ(json(ranks, "words part*", "ulimit -n 200;")["result"], expected);
  }
  EXPECT_EQ(result(3, "words part0"), R"({"words": 0, "distinct": 0, "top": []})"_json);
  expect_refusal(3, "words part1 absent", 2, "cannot read 'absent'");
  expect_refusal(3, "words part1 .", 2, "not a regular file");
  expect_refusal(1, "words /proc/version", 2, "does not tell its size");
}

TEST_F(DataApps, WordsAreShownWithoutControlCharactersOrBrokenUtf8) {
  using namespace std::string_literals;
  write("odd", "рівно \xff\x1b[2J a\0b рівно"s);
  EXPECT_EQ(result(1, "words odd")["top"],
            R"([["рівно", 2], ["a\\x00b", 1], ["\\xff\\x1b[2J", 1]])"_json);
  EXPECT_THAT(launch(1, "words odd").out, testing::HasSubstr(" 1 \\xff\\x1b[2J\n"));
}

}  // namespace
