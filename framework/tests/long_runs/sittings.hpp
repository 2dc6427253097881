// Runs a program as several launches, or sittings. A time limit ends each, and the next resumes it.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "support.hpp"

namespace support {

/// A path that all ranks share, with no file there yet or afterwards.
class SharedPath {
 public:
  explicit SharedPath(const std::string& suffix = "") {
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    name =
        std::filesystem::temp_directory_path() / ("rivno-test-" + std::to_string(process) + suffix);
  }
  SharedPath(const SharedPath&) = delete;
  SharedPath& operator=(const SharedPath&) = delete;
  ~SharedPath() {
    meet();
    std::error_code ignored;
    if (world_rank() == 0) std::filesystem::remove(name, ignored);
  }

  /// A barrier that sleeps.
  static void meet() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; done == 0; nap(2e-4)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }

  /// These two are collective.
  [[nodiscard]] std::string read() const {
    meet();
    std::ostringstream bytes;
    bytes << std::ifstream(name).rdbuf();
    meet();
    return bytes.str();
  }
  void write(const std::string& bytes) const {
    meet();
    if (world_rank() == 0) std::ofstream(name) << bytes;
    meet();
  }

  std::string name;
};

/// Calls `program(runtime)` until it returns, each time with other ranks, threads and strategy.
/// It must take over 10 ms on any number of ranks.
template <class Program>
void in_sittings(rivno::Options options, const Program& program) {
  const SharedPath path;
  options.checkpoint = path.name;
  options.checkpoint_every = 5e-3;
  options.resume = true;
  int sittings = 0;
  for (bool done = false; !done && sittings < 500; ++sittings) {
    const int ranks = world_ranks() - sittings * 2 % world_ranks();
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() < ranks ? 0 : MPI_UNDEFINED, 0, &comm);
    options.balance = strategies.at(sittings % strategies.size());
    options.threads = 1 + sittings % 2;
    options.time_limit = 0.01 * (1 + sittings);
    if (comm != MPI_COMM_NULL) {
      try {
        rivno::Runtime runtime(comm, options);
        program(runtime);
        done = true;
      } catch (const rivno::Stopped&) {
        done = false;
      }
      MPI_Comm_free(&comm);
    }
    SharedPath::meet();
    done = world_sum(int(done)) > 0;
  }
  EXPECT_GT(sittings, 1);
  EXPECT_LT(sittings, 500);
}

}  // namespace support
