#include "program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <rivno/rivno.hpp>
#include <sstream>

#include "numbers.hpp"

namespace apps {
namespace {

namespace po = boost::program_options;
using Json = nlohmann::ordered_json;

template <class T>
std::string allowed(Range<T> range) {
  return fmt::format("{} from {} to {}", std::is_integral_v<T> ? "a whole number" : "a number",
                     range.least, range.most);
}

UsageError bad_value(const std::string& name, const std::string& text, const std::string& values) {
  return UsageError{fmt::format("--{} cannot be '{}'; allowed: {}", name, text, values)};
}

template <class T>
T number_in(Range<T> range, const std::string& name, const std::string& text) {
  const std::optional<T> value = parse_number<T>(text);
  if (value && *value >= range.least && *value <= range.most) return *value;
  throw bad_value(name, text, allowed(range));
}

}  // namespace

struct Program::State {
  State(int argc, char** argv, About its_about)
      : about(std::move(its_about)), runtime(argc, argv), arguments(argv + 1, argv + argc) {}

  void add(const std::string& name, const char* value_name, std::string help,
           const std::string& preset, const std::function<void(const std::string&)>& set) {
    if (!preset.empty()) help += " (default " + preset + ")";
    flags.add_options()(name.c_str(),
                        po::value<std::string>()->value_name(value_name)->notifier(set),
                        help.c_str());
  }

  void parse() {
    flags.add_options()("json", "print one JSON object")("help", "print this");
    const auto style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    try {
      const auto parsed = po::command_line_parser(arguments).options(flags).style(style).run();
      const auto strays = po::collect_unrecognized(parsed.options, po::include_positional);
      if (!strays.empty()) throw po::error("unexpected argument '" + strays.front() + "'");
      po::store(parsed, values);
    } catch (const po::error& error) {
      throw UsageError(std::string(error.what()) + "; see --help");
    }
    po::notify(values);
  }

  void print_help() const {
    std::cout << about.purpose << "\n\nExample:\n  mpirun -n 4 " << about.name << ' '
              << about.example << "\n\n"
              << flags << '\n'
              << rivno::flags_help();
  }

  void print_results() const {
    const rivno::RunRecord& record = runs.count > 0 ? runs : runtime.last_run();
    if (values.count("json") > 0) {
      Json run = Json::parse(record.json());
      run.update(figures);
      std::cout << Json{{"result", results}, {"run", run}} << '\n';
      return;
    }
    for (const Json& fields : {results, figures}) {
      for (const auto& field : fields.items())
        *summary << field.key() << ": " << field.value() << '\n';
    }
    *summary << fmt::format("{:.3g} s on {} rank{}, {}, {}, efficiency {:.2f}\n", record.seconds,
                            runtime.ranks(), runtime.ranks() == 1 ? "" : "s", record.balance,
                            record.backend, record.efficiency());
  }

  int complain(const std::exception& error, bool on_every_rank, int status) const {
    if (runtime.is_root() || !on_every_rank) std::cerr << about.name + ": " + error.what() + '\n';
    return status;
  }

  About about;
  rivno::Runtime runtime;
  std::vector<std::string> arguments;
  po::options_description flags{"Flags", 100};
  po::variables_map values;
  Json results = Json::object();
  Json figures = Json::object();
  rivno::RunRecord runs;
  std::ostream* summary = &std::cout;
};

Program::Program(int argc, char** argv, About about)
    : state_(std::make_unique<State>(argc, argv, std::move(about))) {}

Program::~Program() = default;

void Program::flag(const std::string& name, std::int64_t& value, Range<std::int64_t> range,
                   const std::string& help) {
  state_->add(name, "N", help, value < range.least ? "" : std::to_string(value),
              [=, &value](const std::string& text) { value = number_in(range, name, text); });
}

void Program::flag(const std::string& name, double& value, Range<double> range,
                   const std::string& help) {
  state_->add(name, "X", help, value < range.least ? "" : fmt::format("{}", value),
              [=, &value](const std::string& text) { value = number_in(range, name, text); });
}

void Program::flag(const std::string& name, std::string& value,
                   const std::vector<std::string>& choices, const std::string& help) {
  const std::string list = fmt::format("{}", fmt::join(choices, ", "));
  state_->add(name, choices.empty() ? "FILE" : "NAME", choices.empty() ? help : help + ": " + list,
              value, [=, &value](const std::string& text) {
                if (!choices.empty() && std::ranges::count(choices, text) == 0) {
                  throw bad_value(name, text, list);
                }
                value = text;
              });
}

void Program::flag(const std::string& name, std::vector<std::int64_t>& values,
                   Range<std::int64_t> range, const std::string& help) {
  state_->add(name, "N,N", help, "", [=, &values](const std::string& text) {
    std::istringstream list(text);
    for (std::string item; std::getline(list, item, ',');) {
      values.push_back(number_in(range, name, item));
    }
  });
}

bool Program::given(const std::string& name) const { return state_->values.count(name) > 0; }

rivno::Runtime& Program::runtime() { return state_->runtime; }

void Program::check_writable(const std::string& path) {
  const std::string trouble = runtime().from_root([&]() -> std::string {
    std::error_code ignored;
    const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
    if (!std::ofstream(path, std::ios::app)) return std::strerror(errno);
    if (!existed) std::filesystem::remove(path, ignored);
    return "";
  });
  if (!trouble.empty()) throw UsageError(fmt::format("cannot write '{}': {}", path, trouble));
}

void Program::result(const std::string& name, std::uint64_t value) {
  state_->results[name] = value;
}
void Program::result(const std::string& name, double value) { state_->results[name] = value; }
void Program::figure(const std::string& name, double value) { state_->figures[name] = value; }
void Program::count_last_run() { state_->runs += runtime().last_run(); }
void Program::summarise_on_standard_error() { state_->summary = &std::cerr; }

int Program::run(const std::function<void(rivno::Runtime&)>& body) {
  try {
    state_->parse();
    if (!given("help")) body(runtime());
    if (!runtime().is_root()) return 0;
    if (given("help")) {
      state_->print_help();
    } else {
      state_->print_results();
    }
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return 0;
  } catch (const UsageError& error) {
    return state_->complain(error, true, 2);
  } catch (const rivno::Error& error) {
    return state_->complain(error, true, 1);
  } catch (const std::exception& error) {
    return state_->complain(error, false, 1);
  }
}

}  // namespace apps
