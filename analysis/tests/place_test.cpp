// rivno place, against known and exhaustively found placements.
#include <algorithm>
#include <numeric>
#include <random>

#include "tool.hpp"

namespace {

class Place : public Tool {
 protected:
  using Bytes = std::vector<std::vector<int>>;

  static Bytes zeros(int ranks) { return {std::size_t(ranks), std::vector(ranks, 0)}; }

  static double crossing(const Bytes& bytes, const std::vector<int>& hosts) {
    double sum = 0;
    for (std::size_t from = 0; from < bytes.size(); ++from) {
      for (std::size_t to = 0; to < bytes.size(); ++to) {
        if (hosts[from] != hosts[to]) sum += bytes[from][to];
      }
    }
    return sum;
  }

  /// The bytes that cross, after checking the hosts' room and the figure that was printed.
  double placed(const Bytes& bytes, const std::string& hosts, const std::vector<int>& slots) {
    std::string text;
    for (const std::vector<int>& row : bytes) {
      for (const int cell : row) text += std::to_string(cell) + ',';
      text.back() = '\n';
    }
    std::ofstream(folder / "in.csv") << text;
    const auto result = nlohmann::json::parse(rivno("place in.csv --json --hosts=" + hosts).out);
    const std::vector<int> placement = result["placement"];
    for (int host = 0; host < std::ssize(slots); ++host) {
      EXPECT_LE(std::ranges::count(placement, host), slots[host]);
    }
    EXPECT_EQ(result["cut"], crossing(bytes, placement));
    return result["cut"];
  }

  std::mt19937 random{1};
};

TEST_F(Place, FindsTheSquaresOfAShuffledTorusUnderGlobalSums) {
  std::vector<int> rank_at(256);
  std::iota(rank_at.begin(), rank_at.end(), 0);
  std::ranges::shuffle(rank_at, random);
  Bytes bytes(256, std::vector(256, 3));
  for (int at = 0; at < 256; ++at) {
    bytes[rank_at[at]][rank_at[(at + 16) % 256]] += 100;
    bytes[rank_at[at]][rank_at[at / 16 * 16 + (at + 1) % 16]] += 100;
  }
  EXPECT_EQ(placed(bytes, "16", std::vector(16, 16)), 16 * 8 * 100 + 256 * 240 * 3);
}

TEST_F(Place, MatchesExhaustiveSearchWithUnevenAndSpareSlots) {
  for (int round = 0; round < 24; ++round) {
    Bytes bytes = zeros(7);
    for (std::vector<int>& row : bytes) {
      for (int& cell : row)
        cell = random() % 3 <= round % 3U ? static_cast<int>(random() % 100) : 0;
    }
    const std::vector slots{2, 3 + round % 2, 2 + round % 4 / 2};
    std::vector<int> placement;
    for (int host = 0; host < 3; ++host) placement.insert(placement.end(), slots[host], host);
    double least = 1e9;
    do {
      least = std::min(least, crossing(bytes, placement));
    } while (std::ranges::next_permutation(placement).found);
    const std::string hosts =
        "a:2,b:" + std::to_string(slots[1]) + ",c:" + std::to_string(slots[2]);
    EXPECT_EQ(placed(bytes, hosts, slots), least) << round;
  }
}

TEST_F(Place, SharesRanksEvenlyWhereThereAreNoSlots) {
  EXPECT_EQ(placed(zeros(9), "4", {3, 2, 2, 2}), 0);
  EXPECT_EQ(placed(zeros(2), "a,b,c", {1, 1, 0}), 0);
  EXPECT_EQ(placed(zeros(1), "1", {1}), 0);
}

TEST_F(Place, ReadsTheHostFilesOfLaunchersAndBatchSystems) {
  std::ofstream(folder / "in.csv") << "0,1,9\n0,0,0\n0,0,0\n";
  for (const char* text : {"a\nb\n", "a\nb\na", "# Ours.\r\na:2 ifhn=x\r\n\r\nb:1  # Small.\r\n",
                           "a slots=2 max_slots=4\n b\tslots=1\n", "a:1\nb:1\na:1\n"}) {
    std::ofstream(folder / "cluster") << text;
    EXPECT_EQ(rivno("place in.csv --hosts=cluster").out, "a\nb\na\n") << text;
  }
  expect_refusal("place in.csv --hosts=cluster -o ./cluster", "an input too");
  expect_refusal("place in.csv --hosts=./absent", "No such file");
  expect_refusal("place in.csv --hosts=absent.txt", "no file 'absent.txt'");
  expect_refusal("place in.csv --hosts=/dev/null", "names no host");
  std::ofstream(folder / "cluster") << "a:2\nb 2\n";
  expect_refusal("place in.csv --hosts=cluster", "cluster:2: '2' follows the host");
}

TEST_F(Place, WritesAHostFileThatTheLauncherFollows) {
  std::ofstream(folder / "in.csv") << "0,1,9\n0,0,0\n0,0,0\n";
  const std::string lines = "localhost\n127.0.0.1\nlocalhost\n";
  EXPECT_EQ(rivno("place in.csv --hosts=127.0.0.1:1,localhost:2").out, lines);
  EXPECT_THAT(rivno("place in.csv --hosts=127.0.0.1:1,localhost:2 -o hosts").out,
              testing::HasSubstr("between hosts: 1 bytes, 10.0% of all"));
  EXPECT_EQ(read("hosts"), lines);
  if (shell(RIVNO_MPIEXEC " --version").out.find("HYDRA") == std::string::npos) return;
  EXPECT_EQ(shell("timeout 120 " RIVNO_MPIEXEC " -launcher fork -f hosts -n 3 sh -c "
                  "'echo $PMI_RANK $MPIR_CVAR_CH3_INTERFACE_HOSTNAME' | sort")
                .out,
            "0 localhost\n1 127.0.0.1\n2 localhost\n");
}

TEST_F(Place, RefusesHostsThatCannotBe) {
  std::ofstream(folder / "in.csv") << "0,1,9\n0,0,0\n0,0,0\n";
  expect_refusal("place in.csv", "--hosts is needed");
  for (const std::string count : {"0", "-1", "4", "1.5"}) {
    expect_refusal("place in.csv --hosts=" + count, "from 1 to the 3 ranks");
  }
  expect_refusal("place in.csv --hosts=a:1,b:1", "2 slots are too few for 3 ranks");
  expect_refusal("place in.csv --hosts=a:3,b", "every host or for none");
  expect_refusal("place in.csv --hosts=a:0", "slots in 'a:0'");
  expect_refusal("place in.csv --hosts=a,a", "twice");
  expect_refusal("place in.csv --hosts=a,,b", "no host's name");
  expect_refusal("place in.csv '--hosts=a b'", "no host's name");
  expect_refusal("place in.csv --hosts=2 -o in.csv", "an input too");
}

}  // namespace
