// A libFuzzer target for each file reader. FUZZ_TARGET in the environment chooses one.
#include <cmath>
#include <map>

#include "checkpoint.hpp"
#include "clique/graph_file.hpp"
#include "clique/search.hpp"
#include "det/matrix_file.hpp"
#include "farm/jobs.hpp"
#include "farm/log.hpp"
#include "fins/input.hpp"
#include "matrix/reader.hpp"
#include "target.hpp"
#include "tool.hpp"

namespace fuzz {
namespace {

void read_matrix(std::string_view bytes) {
  read_or_refuse<cli::UsageError>(bytes, [](const std::string& path) {
    matrix::Reader reader(path);
    while (const auto entry = reader.next()) {
      require(entry->row >= 0 && entry->row < reader.header().rows, "a row is in range");
      require(entry->column >= 0 && entry->column < reader.header().columns, "so is a column");
      require(std::isfinite(entry->value) && !std::string(entry->text).empty(), "there is a value");
    }
  });
}

void read_integers(std::string_view bytes) {
  read_or_refuse<cli::UsageError>(bytes, [&](const std::string& path) {
    // A dense matrix of the largest side takes a second.
    if (matrix::Reader(path).header().rows > 100) return;
    // A mirrored 1e308 gives the most bits for its bytes.
    require(det::read_integers(path).determinant_bits() <= 400 * bytes.size(), "the bound is sane");
  });
}

void read_graph(std::string_view bytes) {
  read_or_refuse<cli::UsageError>(bytes, [](const std::string& path) {
    const clique::Graph unordered = clique::read_graph(path).graph;
    if (unordered.vertices() > 200) return;
    const clique::Graph graph = unordered.ordered();
    const auto best = graph.numbers_of(clique::search(graph, clique::whole_tree(graph), 0).best);
    require(best.size() >= graph.greedy_clique().size(), "the search does as well as greed");
    for (const std::uint64_t one : best) {
      for (const std::uint64_t other : best) {
        const bool joined = clique::contains(unordered.neighbours(one - 1).data(), other - 1);
        require(joined == (one != other), "the answer is a clique of the file's graph");
      }
    }
  });
}

void read_job_list(std::string_view bytes) {
  read_or_refuse<cli::UsageError>(bytes, [](const std::string& path) {
    const std::vector<farm::Job> jobs = farm::read_jobs(path);
    std::stringstream log;
    log << farm::new_heading() << '\n';
    for (const farm::Job& job : jobs) log << farm::record_of(job, {}, 1) << '\n';
    const farm::History history(log, "log");
    for (const farm::Job& job : jobs) {
      require(history.succeeded(job) == true, "a job is known by its record");
    }
  });
}

void read_farm_log(std::string_view bytes) {
  read_or_refuse<cli::UsageError>(bytes, [](const std::string& path) {
    const farm::Job job{1, 1, "true"};
    farm::History history;
    const std::string heading = farm::Log::claim(path, true, history).heading();
    try {
      farm::Log::join(path, heading).append(farm::record_of(job, {}, 1));
      farm::Log::claim(path, true, history);
    } catch (const std::exception& error) {
      require(false, error.what());
    }
    require(history.succeeded(job) == true, "a log that was accepted keeps the next record");
  });
}

void read_fins(std::string_view bytes) {
  std::istringstream text{std::string(bytes)};
  const fins::Input input = fins::read_input(text);
  require(input.values.empty() != input.error.empty(), "there are values or a refusal");
  require_printable(input.error);
  for (const double m : input.values) {
    fins::set_up(m);
    require(fins::common.points > 0 && fins::common.points <= fins::work_length, "a fin fits");
  }
}

auto chosen_target() {
  const std::map<std::string, void (*)(std::string_view)> targets{
      {"matrix", read_matrix},         {"integers", read_integers}, {"graph", read_graph},
      {"jobs", read_job_list},         {"log", read_farm_log},      {"fins", read_fins},
      {"checkpoint", read_checkpoint}, {"flows", read_flows},       {"report", read_report},
      {"hosts", read_hosts},           {"topology", read_topology}};
  const char* const name = std::getenv("FUZZ_TARGET");
  require(name != nullptr && targets.contains(name), "FUZZ_TARGET names a target");
  return targets.at(name);
}

}  // namespace
}  // namespace fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const auto target = fuzz::chosen_target();
  target({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
