// --topology, and the communicator that a graph gives.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "config/placement.hpp"
#include "mpi/communicator.hpp"
#include "support.hpp"

namespace rivno::detail {
namespace {

/// Only rank 0 has it, since no other may need it.
struct TopologyFile {
  explicit TopologyFile(const std::string& text) {
    if (support::world_rank() == 0) std::ofstream(path) << text;
  }
  TopologyFile(const TopologyFile&) = delete;
  ~TopologyFile() { std::filesystem::remove(path); }

  std::string path =
      std::filesystem::temp_directory_path() / ("rivno-topology-" + std::to_string(getpid()));
};

std::string path_of_ranks() {
  std::string links;
  for (int rank = 1; rank < support::world_ranks(); ++rank) {
    links += (rank > 1 ? ",[" : "[") + std::to_string(rank) + "," + std::to_string(rank - 1) + "]";
  }
  return "{\"nodes\": " + std::to_string(support::world_ranks()) + ", \"links\": [" + links + "]}";
}

std::string switch_over_this_host() {
  return std::string("SwitchName=a Nodes=other\nSwitchName=b Nodes=") +
         rivno::detail::processor_name();
}

TEST(Topology, GuidesARunThatStillComputesEveryItemOnce) {
  for (const std::string& text : {path_of_ranks(), switch_over_this_host()}) {
    const TopologyFile file(text);
    const Options options{.threads = 1, .topology = file.path};
    const Placement placement =
        discover_placement(Communicator::duplicate(MPI_COMM_WORLD), options);
    EXPECT_EQ(placement.links.size(), text[0] == '{' ? support::world_ranks() : 0);
    EXPECT_EQ(placement.addresses.back().size(), text[0] == '{' ? 2 : 3);
    Runtime runtime(MPI_COMM_WORLD, options);
    EXPECT_EQ(runtime.run(support::Listing{{}, 900}, Interval{0, 1000}),
              support::numbers({0, 1000}));
  }
}

TEST(Topology, ThatIsBadIsAnErrorOnEveryRank) {
  const TopologyFile file(R"({"nodes": 1000, "links": []})");
  support::expect_error([&] { Runtime(MPI_COMM_WORLD, {.topology = file.path}); },
                        {"cannot use the topology file", "it has 1000 nodes"});
  support::expect_error([&] { (void)graph_communicator(MPI_COMM_WORLD, file.path + "-absent"); },
                        {"No such file"});
  support::expect_error([&] { Runtime(MPI_COMM_WORLD, {.hierarchy = {1}, .topology = file.path}); },
                        {"only one"});
}

TEST(Topology, AnIntercommunicatorIsRefused) {
  if (support::world_ranks() < 2) GTEST_SKIP();
  const int side = support::world_rank() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm inter = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &inter);
  support::expect_error([&] { const Runtime runtime(inter); }, {"intercommunicator"});
  support::expect_error([&] { (void)graph_communicator(inter, "net.json"); },
                        {"intercommunicator"});
  MPI_Comm_free(&inter);
  MPI_Comm_free(&half);
}

TEST(Topology, GivesACommunicatorWhoseNeighboursAreItsLinks) {
  const TopologyFile file(path_of_ranks());
  MPI_Comm graph = graph_communicator(MPI_COMM_WORLD, file.path);
  const int rank = support::world_rank();
  std::vector<int> expected;
  if (rank > 0) expected.push_back(rank - 1);
  if (rank + 1 < support::world_ranks()) expected.push_back(rank + 1);
  expected.resize(3, -1);
  std::vector<int> received(3, -1);
  MPI_Neighbor_allgather(&rank, 1, MPI_INT, received.data(), 1, MPI_INT, graph);
  EXPECT_EQ(received, expected);
  MPI_Comm_free(&graph);
}

TEST(Topology, OfSwitchesGivesNoCommunicator) {
  const TopologyFile file(switch_over_this_host());
  support::expect_error([&] { (void)graph_communicator(MPI_COMM_WORLD, file.path); },
                        {"needs a net.json"});
}

}  // namespace
}  // namespace rivno::detail
