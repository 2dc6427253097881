// The bundled programs give the known answers.
#include <png.h>

#include <cmath>
#include <numbers>

#include "kernels/kernel.hpp"
#include "launch.hpp"
#include "mandelbrot/escape_time.hpp"
#include "random_graph.hpp"

namespace {

using Json = nlohmann::json;

Json counts(std::uint64_t nodes, std::uint64_t depth, std::uint64_t leaves) {
  return {{"nodes", nodes}, {"depth", depth}, {"leaves", leaves}};
}

TEST_F(Apps, UtsGivesTheOfficialCountsUnderEveryStrategy) {
  for (const std::string balance : {"all-topo", "all", "single-split", "single", "none"}) {
    const std::string command = "uts --balance=" + balance + " --tree=";
    EXPECT_EQ(result(3, command + "T1"), counts(4'130'071, 10, 3'305'118));
    EXPECT_EQ(result(2, command + "T2"), counts(4'117'769, 81, 2'342'762));
    EXPECT_EQ(result(8, command + "T3"), counts(4'112'897, 1572, 3'599'034));
    EXPECT_EQ(result(3, command + "T4"), counts(4'132'453, 134, 3'108'986));
    EXPECT_EQ(result(1, command + "T5"), counts(4'147'582, 20, 2'181'318));
  }
}

TEST_F(Apps, UtsCountsTheLargeTreesAndTakesFreeParameters) {
  EXPECT_EQ(result(2, "uts --tree=T1L"), counts(102'181'082, 13, 81'746'377));
  EXPECT_EQ(result(3, "uts --tree=T3L"), counts(111'345'631, 17'844, 89'076'904));
  EXPECT_EQ(result(2, "uts --d=6 --reproducible"), counts(16'000, 6, 12'839));
  EXPECT_EQ(result(2, "uts --kind=binomial --b=2000 --q=0.124875 --m=8 --r=42")["nodes"],
            4'112'897);
}

TEST_F(Apps, ThePortableKernelGivesTheSameAnswersAndEachIsNamed) {
  for (const std::string command : {"uts --tree=T4", "mandelbrot --size=101 --backend=tbb",
                                    "integrate --steps=1 --backend=tbb"}) {
    const Json tuned = json(2, command);
    const Json portable = json(2, command + " --kernel=portable");
    EXPECT_EQ(tuned["result"], portable["result"]);
    EXPECT_EQ(tuned["run"]["kernel"], kernels::available().back()->name);
    EXPECT_EQ(portable["run"]["kernel"], "portable");
  }
}

TEST_F(Apps, CliqueAgreesWithBruteForceUnderEveryStrategy) {
  const RandomGraph graph(180, 0.5, 7);
  const int largest = graph.largest_clique();
  std::ofstream(folder / "g.clq") << graph.dimacs();
  for (const std::string flag : {"--balance=all-topo", "--balance=single-split", "--balance=single",
                                 "--balance=none", "--reproducible"}) {
    const Json found = result(3, "clique g.clq " + flag);
    EXPECT_EQ(found["size"], largest) << flag;
    EXPECT_EQ(found["vertices"].size(), largest);
    EXPECT_TRUE(graph.is_clique(found["vertices"]));
    EXPECT_EQ(found["optimal"], true);
  }

  const std::string preset = "clique g.clq --bound=" + std::to_string(largest);
  const Json none_larger = result(0, preset + " --backend=serial");
  EXPECT_LT(none_larger["size"], largest);
  EXPECT_EQ(none_larger["optimal"], false);
  EXPECT_EQ(none_larger["upper_bound"], largest);
  EXPECT_EQ(result(3, preset), none_larger);
}

TEST_F(Apps, CliqueGivesItsBestSoFarAtTheTimeLimit) {
  const RandomGraph graph(600, 0.9, 1);
  std::ofstream(folder / "g.clq") << graph.dimacs();
  const Json found = result(2, "clique g.clq --time-limit=0.2");
  EXPECT_EQ(found["optimal"], false);
  EXPECT_EQ(found["vertices"].size(), found["size"]);
  EXPECT_TRUE(graph.is_clique(found["vertices"]));
  EXPECT_GT(found["size"], 20);
  EXPECT_GT(found["upper_bound"], found["size"]);
}

TEST_F(Apps, CliqueTakesAPipeAndNamesTheLineOfAFault) {
  EXPECT_THAT(launch(0, "clique /dev/stdin", "printf 'p col 5 3\\ne 5 2\\ne 2 4\\ne 4 5' |").out,
              testing::StartsWith("size: 3\nvertices: [2,4,5]\n"));
  EXPECT_EQ(json(0, "clique /dev/stdin", "echo p edge 0 0 |")["result"]["optimal"], true);
  const Printed refused = launch(2, "clique g.clq", "printf 'p edge 2 1\\ne 1 3' >g.clq;");
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(refused.out + refused.err,
            "rivno-clique: g.clq:2: the vertex must be a whole number from 1 to 2, not '3'\n");
}

TEST_F(Apps, QueensGivesTheKnownCounts) {
  const std::vector<int> known{1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680};
  for (std::size_t n = 1; n <= known.size(); ++n) {
    EXPECT_EQ(result(0, "queens --n=" + std::to_string(n))["solutions"], known[n - 1]);
  }
  EXPECT_EQ(result(3, "queens --n=14")["solutions"], 365'596);
}

TEST_F(Apps, IntegrateGivesClosedFormsByEitherRule) {
  const std::map<std::string, double> known{{"pi", std::numbers::pi},
                                            {"sin", 2},
                                            {"sqrt", 2.0 / 3},
                                            {"chirp", std::cos(1) - std::cos(1000)}};
  for (const auto& [name, value] : known) {
    const std::string command = "integrate --function=" + name;
    EXPECT_NEAR(result(2, command + " --steps=2e7")["value"], value, name == "chirp" ? 1e-3 : 1e-9);
    EXPECT_NEAR(result(3, command + " --tolerance=1e-9")["value"], value, 1e-9);
  }
  for (const std::string rule : {"--tolerance=1e-9", "--steps=3000001"}) {
    const std::string chirp = "integrate --function=chirp --reproducible " + rule;
    EXPECT_EQ(result(1, chirp), result(3, chirp + " --threads=2"));
  }
}

TEST_F(Apps, MandelbrotDrawsEachPixelInItsPlace) {
  const std::string command = "mandelbrot --size=101 --iterations=300";
  const Json drawn = result(3, command + " --output=set.png");
  EXPECT_EQ(result(2, command), drawn);

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  ASSERT_TRUE(png_image_begin_read_from_file(&image, (folder / "set.png").c_str()));
  ASSERT_EQ(image.width * image.height, 101 * 101);
  image.format = PNG_FORMAT_RGB;
  std::vector<std::array<std::uint8_t, 3>> pixels(std::size_t{101} * 101);
  ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  std::uint64_t total = 0;
  int inside = 0;
  for (std::int64_t i = 0; i < std::ssize(pixels); ++i) {
    const std::uint32_t iterations = mandelbrot::EscapeTime{101, 300}(i);
    const bool black = pixels[i] == std::array<std::uint8_t, 3>{};
    ASSERT_EQ(black, iterations == 300) << "pixel " << i;
    total += iterations;
    inside += black ? 1 : 0;
  }
  EXPECT_EQ(drawn["iterations"], total);
  EXPECT_NEAR(inside * 2.5 * 2.5 / (101 * 101), 1.507, 0.05) << "the set's area";
}

TEST_F(Apps, SyntheticCostsWhatItIsToldInEveryShape) {
  for (const std::string shape : {"flat", "cubic", "spike", "scattered", "lognormal", "pareto"}) {
    const Json done =
        result(3, "synthetic --items=20000 --item-seconds=1e-5 --wait=sleep --shape=" + shape);
    EXPECT_EQ(done["items"], 20'000);
    EXPECT_NEAR(done["nominal_seconds"], 0.2, 1e-9);
  }
  const Json slowed =
      json(2, "synthetic --items=2 --item-seconds=0.01 --slow-ranks=1 --balance=none");
  EXPECT_GE(slowed["run"]["per_rank"][1]["busy_seconds"], 0.1);
}

TEST_F(Apps, SyntheticJobsCostTheSameInABatchAndOneByOne) {
  for (const std::string manner : {"", " --one-by-one"}) {
    const Json jobs = json(3, "synthetic --jobs=40 --items=50 --item-seconds=1e-5" + manner);
    EXPECT_EQ(jobs["result"]["items"], 2000);
    EXPECT_NEAR(jobs["result"]["nominal_seconds"], 0.02, 1e-9);
    EXPECT_EQ(jobs["run"]["count"], 40);
  }
}

TEST_F(Apps, SweepWritesItsRowsInOrderAndReportsThoseThatFail) {
  const std::string command = "sweep --grid=6 --mu=200 --max-steps=8000";
  const Json done = result(3, command + " --output=sweep.csv");
  EXPECT_EQ(done["rows"], 36);
  EXPECT_THAT(done["failed"].get<int>(), testing::AllOf(testing::Gt(0), testing::Lt(36)));
  const std::string csv = read("sweep.csv");
  EXPECT_EQ(launch(1, command).out, csv);
  // With no damping and no forcing it is a harmonic oscillator that starts at 2.
  EXPECT_THAT(csv,
              testing::ContainsRegex("^mu,forcing,amplitude,steps,error\n0,0,(1\\.999|2\\.000)"));
  EXPECT_THAT(csv, testing::EndsWith("\n200,2,,,\"too stiff for 8000 steps\"\n"));
}

TEST_F(Apps, FinsReadsOnRank0AndKeepsItsSolverOnOneThread) {
  std::ofstream(folder / "fins.txt") << "\xEF\xBB\xBF"
                                        "0 1\r\n\r\n2.5\t100";
  const Json done = json(3, "fins --threads=2 <fins.txt");
  EXPECT_EQ(done["result"]["fins"], 4);
  EXPECT_NEAR(done["result"]["mean_tip"], (1 + 1 / std::cosh(1) + 1 / std::cosh(2.5)) / 4, 1e-6);
  EXPECT_EQ(done["run"]["per_rank"][1]["threads"], 1);

  std::ofstream(folder / "fins.txt") << "1\n2,5\n";
  const Printed refused = launch(3, "fins <fins.txt");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, testing::StartsWith("rivno-fins: line 2: '2,5' is not a number"));
}

TEST_F(Apps, TransportMatchesTheClosedFormAndCountsAlikeAnywhere) {
  const Json absorber = result(2, "transport --particles=4e6 --scattering=0 --thickness=2");
  const double expected = 4e6 * std::exp(-2);
  EXPECT_NEAR(absorber["transmitted"], expected, 4 * std::sqrt(expected));
  EXPECT_EQ(absorber["transmitted"].get<int>() + absorber["absorbed"].get<int>(), 4'000'000);

  // A half-space that scatters 0.9 reflects 1 - H(1) sqrt(0.1) of a head-on beam, with
  // Chandrasekhar's H(1) = 1.8501.
  const std::string command = "transport --particles=1e6 --bins=1e5 --thickness=100";
  const Json scatterer = result(1, command + " --backend=serial");
  EXPECT_NEAR(scatterer["reflected"], 1e6 * (1 - 1.8501 * std::sqrt(0.1)), 2000);
  EXPECT_EQ(result(3, command + " --threads=2"), scatterer);
}

}  // namespace
