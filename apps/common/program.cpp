#include "program.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <iostream>
#include <nlohmann/json.hpp>
#include <rivno/rivno.hpp>

#include "file_stamp.hpp"
#include "text_file.hpp"

namespace apps {
namespace {

using Json = nlohmann::ordered_json;

void print_field(std::ostream& out, const std::string& name, const Json& value) {
  if (value.is_string()) {
    out << name << ": " << value.get<std::string>() << '\n';
    return;
  }
  if (!value.is_array() || (!value.empty() && value.front().is_number())) {
    out << name << ": " << value << '\n';
    return;
  }
  if (!value.empty()) out << name << ":\n";
  for (const auto& [text, count] : value.get<Program::Ranking>()) {
    out << fmt::format("{:12} {}\n", count, text);
  }
}

/// For what rank 0 finds out about files. A restart under `rivno run` gets the value of the start
/// before from `from_root`, which must not hide a change. `what` describes the new value.
std::string finding_of_root(rivno::Runtime& runtime, const std::string& name,
                            const std::function<std::string()>& find, std::string_view what) {
  std::string own;
  std::string shared = runtime.from_root([&] { return own = find(); });
  if (!runtime.is_root() || own == shared) return shared;
  std::cerr << fmt::format("{}: {}\n", name, what.empty() ? own : what);
  MPI_Abort(MPI_COMM_WORLD, 2);
  return own;
}

}  // namespace

struct Program::State {
  State(int argc, char** argv, About its_about, const rivno::Options& defaults)
      : about(std::move(its_about)),
        runtime(argc, argv, defaults),
        arguments(argv + 1, argv + argc) {}

  void print_help(const std::string& usage, const std::string& own_flags) const {
    std::cout << about.purpose << "\n\nUsage:\n  " << about.name << ' ' << usage
              << "\n\nExample:\n  mpirun -n 4 " << about.name << ' ' << about.example << "\n\n"
              << own_flags << '\n'
              << rivno::flags_help();
  }

  void print_results(bool as_json) const {
    const rivno::RunRecord& record = runs.count > 0 ? runs : runtime.last_run();
    if (as_json) {
      Json run = Json::parse(record.json());
      run.update(figures);
      std::cout << Json{{"result", results}, {"run", run}} << '\n';
      return;
    }
    for (const Json& fields : {results, figures}) {
      for (const auto& field : fields.items()) print_field(*summary, field.key(), field.value());
    }
    if (record.count == 0) return;
    *summary << fmt::format("{:.3g} s on {} rank{}, {}, {}, efficiency {:.2f}\n", record.seconds,
                            runtime.ranks(), runtime.ranks() == 1 ? "" : "s", record.balance,
                            record.backend, record.efficiency());
    if (record.gpu_share() > 0) {
      *summary << fmt::format(
          "{:.1f}% of the items on GPUs, whose start-up took {:.3g} s of that\n",
          100 * record.gpu_share(), record.startup_seconds);
    }
  }

  int report_error(const std::exception& error, bool on_every_rank, int status) const {
    if (runtime.is_root() || !on_every_rank) std::cerr << about.name + ": " + error.what() + '\n';
    return status;
  }

  About about;
  rivno::Runtime runtime;
  std::vector<std::string> arguments;
  Json results = Json::object();
  Json figures = Json::object();
  rivno::RunRecord runs;
  std::ostream* summary = &std::cout;
};

Program::Program(int argc, char** argv, About about, const rivno::Options& defaults)
    : state_(std::make_unique<State>(argc, argv, std::move(about), defaults)) {}

Program::~Program() = default;

rivno::Runtime& Program::runtime() { return state_->runtime; }

void Program::on_root(const std::function<void()>& step) {
  const std::string message = finding_of_root(
      runtime(), state_->about.name,
      [&]() -> std::string {
        try {
          step();
          return "";
        } catch (const UsageError& error) {
          return error.what();
        }
      },
      "");
  if (!message.empty()) throw UsageError(message);
}

void Program::check_writable(const std::string& path) {
  on_root([&] {
    if (const auto cause = cli::why_unwritable(path)) {
      throw UsageError(fmt::format("cannot write '{}': {}", path, *cause));
    }
  });
}

std::string Program::stamp_files(std::span<const std::string> paths) {
  if (runtime().options().checkpoint.empty()) return "";
  return finding_of_root(
      runtime(), state_->about.name,
      [&] {
        std::string stamps;
        for (const std::string& path : paths) stamps += ' ' + file_stamp(path);
        return stamps;
      },
      "an input file has changed since the job began");
}

void Program::result(const std::string& name, std::uint64_t value) {
  state_->results[name] = value;
}
void Program::result(const std::string& name, double value) { state_->results[name] = value; }
void Program::result(const std::string& name, bool value) { state_->results[name] = value; }
void Program::result(const std::string& name, const std::vector<std::uint64_t>& values) {
  state_->results[name] = values;
}
void Program::long_result(const std::string& name, const std::string& digits) {
  state_->results[name] = digits;
}
void Program::result(const std::string& name, const Ranking& ranking) {
  Json& rows = state_->results[name] = Json::array();
  for (const auto& [text, count] : ranking) rows.push_back(Json::array({text, count}));
}
void Program::figure(const std::string& name, double value) { state_->figures[name] = value; }
void Program::figure(const std::string& name, const std::string& text) {
  state_->figures[name] = text;
}
void Program::count_last_run() { state_->runs += runtime().last_run(); }
void Program::summarise_on_standard_error() { state_->summary = &std::cerr; }

int Program::run(const std::function<void(rivno::Runtime&)>& body) {
  try {
    parse(state_->arguments);
    if (!given("help")) body(runtime());
    if (!runtime().is_root()) return 0;
    if (given("help")) {
      state_->print_help(usage(), help());
    } else {
      state_->print_results(wants_json());
    }
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return 0;
  } catch (const UsageError& error) {
    return state_->report_error(error, true, 2);
  } catch (const rivno::CheckpointError& error) {
    return state_->report_error(error, true, 2);
  } catch (const rivno::Error& error) {
    return state_->report_error(error, true, 1);
  } catch (const std::exception& error) {
    return state_->report_error(error, false, 1);
  }
}

}  // namespace apps
