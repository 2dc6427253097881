#include "command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <sstream>

#include "numbers.hpp"

namespace cli {
namespace {

namespace po = boost::program_options;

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

struct CommandLine::State {
  void add(const std::string& name, const char* value_name, std::string help,
           const std::string& preset, const std::function<void(const std::string&)>& set) {
    if (!preset.empty()) help += " (default " + preset + ")";
    flags.add_options()(name.c_str(),
                        po::value<std::string>()->value_name(value_name)->notifier(set),
                        help.c_str());
  }

  po::options_description flags{"Flags", 100};
  po::variables_map values;
};

CommandLine::CommandLine() : state_(std::make_unique<State>()) {}

CommandLine::~CommandLine() = default;

void CommandLine::flag(const std::string& name, std::int64_t& value, Range<std::int64_t> range,
                       const std::string& help) {
  state_->add(name, "N", help, value < range.least ? "" : std::to_string(value),
              [=, &value](const std::string& text) { value = number_in(range, name, text); });
}

void CommandLine::flag(const std::string& name, double& value, Range<double> range,
                       const std::string& help) {
  state_->add(name, "X", help, value < range.least ? "" : fmt::format("{}", value),
              [=, &value](const std::string& text) { value = number_in(range, name, text); });
}

void CommandLine::flag(const std::string& name, std::string& value,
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

void CommandLine::flag(const std::string& name, std::vector<std::int64_t>& values,
                       Range<std::int64_t> range, const std::string& help) {
  state_->add(name, "N,N", help, "", [=, &values](const std::string& text) {
    std::istringstream list(text);
    for (std::string item; std::getline(list, item, ',');) {
      values.push_back(number_in(range, name, item));
    }
  });
}

void CommandLine::custom_flag(const std::string& name, const std::string& value_name,
                              const std::function<bool(const std::string&)>& set,
                              const std::string& allowed, const std::string& help) {
  state_->add(name, value_name.c_str(), help + ": " + allowed, "", [=](const std::string& text) {
    if (!set(text)) throw bad_value(name, text, allowed);
  });
}

void CommandLine::parse(const std::vector<std::string>& arguments) {
  state_->flags.add_options()("json", "print one JSON object")("help", "print this");
  const auto style =
      po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  try {
    const auto parsed =
        po::command_line_parser(arguments).options(state_->flags).style(style).run();
    const auto strays = po::collect_unrecognized(parsed.options, po::include_positional);
    if (!strays.empty()) throw po::error("unexpected argument '" + strays.front() + "'");
    po::store(parsed, state_->values);
  } catch (const po::error& error) {
    throw UsageError(std::string(error.what()) + "; see --help");
  }
  po::notify(state_->values);
}

bool CommandLine::given(const std::string& name) const { return state_->values.count(name) > 0; }

std::string CommandLine::help() const {
  std::ostringstream text;
  text << state_->flags;
  return text.str();
}

}  // namespace cli
