// bench-baseline: the programs' problems without Rivno, with the programs' flags and JSON fields.
#include <fmt/format.h>
#include <mpi.h>

#include <iostream>

#include "../timing.hpp"
#include "command_line.hpp"
#include "methods.hpp"

namespace baselines {
namespace {

struct Settings {
  std::string problem = "mandelbrot";
  std::string method = "serial";
  std::string kernel = "auto";
  std::string tree = "T1";
  std::int64_t threads = 0;
  std::int64_t chunks = 1024;
  std::int64_t size = 1024;
  std::int64_t iterations = 1000;
  std::int64_t steps = 100'000'000;
  std::int64_t n = 12;
  double b = -1;
  std::int64_t d = -1;
  std::int64_t particles = 1'000'000;
  std::int64_t bins = 1000;

  void declare(cli::CommandLine& line) {
    line.flag("problem", problem, {"mandelbrot", "integrate", "queens", "uts", "transport"},
              "the program to stand beside");
    line.flag("method", method, {"serial", "tbb", "static", "master"}, "how the work is shared");
    line.flag("kernel", kernel, kernels::names(), "the inner loop");
    line.flag("threads", threads, {1, 4096}, "for tbb; the default is all cores");
    line.flag("chunks", chunks, {1, 1'000'000'000}, "for master: how many for each rank");
    line.flag("size", size, {1, 1'000'000}, "mandelbrot: pixels a side");
    line.flag("iterations", iterations, {1, 1'000'000'000}, "mandelbrot: the most for a pixel");
    line.flag("steps", steps, {1, std::int64_t{1} << 52}, "integrate: points");
    line.flag("n", n, {1, 28}, "queens: the side of the board");
    std::vector<std::string> trees;
    for (const auto& [name, parameters] : uts::official_trees()) trees.push_back(name);
    line.flag("tree", tree, trees, "uts");
    line.flag("b", b, {0, 1e6}, "uts: the root's branching");
    line.flag("d", d, {1, 1000}, "uts: the depth that the shape refers to");
    line.flag("particles", particles, {0, std::int64_t{1} << 40}, "transport: for each rank");
    line.flag("bins", bins, {1, 100'000'000}, "transport: layers");
  }
};

double add_up(const Sum& sum, const Settings& settings) {
  if (settings.method == "tbb") return by_tbb(sum);
  if (settings.method == "static") return by_static_blocks(sum);
  if (settings.method == "master") return by_master_and_workers(sum, settings.chunks);
  return sum.over({0, sum.items});
}

/// The fields of the result, for all problems but transport.
std::string solve(const Settings& settings, const kernels::Kernel& kernel) {
  if (settings.problem == "mandelbrot") {
    const Sum sum = mandelbrot_sum(settings.size, settings.iterations, kernel);
    return fmt::format(R"("iterations":{:.0f})", add_up(sum, settings));
  }
  if (settings.problem == "integrate") {
    return fmt::format(R"("value":{})", add_up(midpoint_sum(settings.steps, kernel), settings));
  }
  if (settings.problem == "queens") {
    const Sum sum = queens_sum(static_cast<int>(settings.n));
    return fmt::format(R"("solutions":{:.0f})", add_up(sum, settings));
  }
  uts::Parameters parameters = uts::official_trees().at(settings.tree);
  if (settings.b >= 0) parameters.b = settings.b;
  if (settings.d >= 0) parameters.d = settings.d;
  const uts::Counts counts = count_tree(parameters, kernel);
  return fmt::format(R"("nodes":{},"leaves":{},"depth":{})", counts.nodes, counts.leaves,
                     counts.depth);
}

/// The harmonic mean of the ranks' own times, so that ranks over it is the machine's summed speed.
double timed_as_copies(const std::function<void()>& action) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double began = MPI_Wtime();
  action();
  double speed = 1 / (MPI_Wtime() - began);
  MPI_Allreduce(MPI_IN_PLACE, &speed, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return world_size() / speed;
}

std::string measure(const Settings& settings) {
  const bool is_transport = settings.problem == "transport";
  if (settings.method != "serial" && (is_transport || settings.problem == "uts")) {
    throw cli::UsageError("uts and transport have only --method=serial");
  }
  if (settings.method == "tbb" && world_size() > 1) throw cli::UsageError("tbb needs one rank");
  const bool has_kernels = !is_transport && settings.problem != "queens";
  const kernels::Kernel& kernel =
      has_kernels ? kernels::choose(settings.kernel) : kernels::portable;

  std::string result;
  double seconds = 0;
  const auto action = [&] { result = solve(settings, kernel); };
  if (is_transport) {
    // Each copy has particles of its own, so that together they check a parallel run's answer.
    const std::int64_t first = world_rank() * settings.particles;
    std::uint64_t count = 0;
    seconds = timed_as_copies(
        [&] { count = count_transmitted({first, first + settings.particles}, settings.bins); });
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    result = fmt::format(R"("transmitted":{})", count);
  } else if (settings.method == "serial") {
    seconds = timed_as_copies(action);
  } else if (settings.method == "tbb") {
    with_tbb_threads(static_cast<int>(settings.threads), [&] { seconds = bench::timed(action); });
  } else {
    seconds = bench::timed(action);
  }
  return fmt::format(R"({{"result":{{{}}},"run":{{"seconds":{},"ranks":{},"kernel":"{}"}}}})",
                     result, seconds, world_size(), kernel.name);
}

int run(const std::vector<std::string>& arguments) try {
  Settings settings;
  cli::CommandLine line;
  settings.declare(line);
  line.parse(arguments);
  const std::string text =
      line.given("help") ? "Solves a bundled program's problem without Rivno, and prints JSON.\n"
                           "With --method=serial, every rank runs a copy of the serial program.\n\n"
                           "Example:\n  mpirun -n 4 bench-baseline --problem=queens --n=15 "
                           "--method=master\n\n" +
                               line.help()
                         : measure(settings);
  if (world_rank() == 0) std::cout << text << '\n';
  return 0;
} catch (const std::exception& error) {
  if (world_rank() == 0) std::cerr << "bench-baseline: " << error.what() << '\n';
  return 2;
}

}  // namespace
}  // namespace baselines

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = baselines::run({argv + 1, argv + argc});
  MPI_Finalize();
  return status;
}
