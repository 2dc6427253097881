#include "command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <map>
#include <sstream>

#include "balancer/policy/choice_text.hpp"
#include "numbers.hpp"

namespace cli {

struct Positional {
  /// As the help shows it.
  std::string name;
  std::string help;
  Range<std::size_t> words;
  std::function<void(const std::string&)> set;
};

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

void fill(const std::vector<Positional>& positionals, const std::vector<std::string>& words,
          bool may_lack) {
  std::size_t used = 0;
  for (const Positional& positional : positionals) {
    const std::size_t count = std::min(words.size() - used, positional.words.most);
    if (count < positional.words.least && !may_lack) throw po::error("missing " + positional.name);
    for (const std::size_t end = used + count; used < end; ++used) {
      // An unset shell variable must not pass for an optional argument that was left out.
      if (words[used].empty()) throw po::error("an empty word cannot be " + positional.name);
      positional.set(words[used]);
    }
  }
  if (used < words.size()) throw po::error("unexpected argument '" + words[used] + "'");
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

  template <class T>
  void add_setting(const std::string& name, const T& value) {
    settings[name] = [&value] { return fmt::format("{}", value); };
  }

  std::map<std::string, std::function<std::string()>> settings;
  po::options_description flags{"Flags", 100};
  po::variables_map values;
  std::vector<Positional> positionals;
};

CommandLine::CommandLine() : state_(std::make_unique<State>()) {}

CommandLine::~CommandLine() = default;

void CommandLine::flag(const std::string& name, std::int64_t& value, Range<std::int64_t> range,
                       const std::string& help) {
  state_->add_setting(name, value);
  state_->add(name, "N", help, value < range.least ? "" : std::to_string(value),
              [=, &value](const std::string& text) { value = number_in(range, name, text); });
}

void CommandLine::flag(const std::string& name, double& value, Range<double> range,
                       const std::string& help) {
  state_->add_setting(name, value);
  state_->add(name, "X", help, value < range.least ? "" : fmt::format("{}", value),
              [=, &value](const std::string& text) { value = number_in(range, name, text); });
}

void CommandLine::flag(const std::string& name, std::string& value,
                       const std::vector<std::string>& choices, const std::string& help) {
  state_->add_setting(name, value);
  const std::string list = fmt::format("{}", fmt::join(choices, ", "));
  state_->add(name, choices.empty() ? "FILE" : "NAME", choices.empty() ? help : help + ": " + list,
              value, [=, &value](const std::string& text) {
                if (!choices.empty() && std::ranges::count(choices, text) == 0) {
                  throw bad_value(name, text, list);
                }
                // An unset shell variable must not pass for a flag that was left out.
                if (text.empty())
                  throw UsageError("--" + name.substr(0, name.find(',')) + " cannot be empty");
                value = text;
              });
}

void CommandLine::flag(const std::string& name, std::vector<std::int64_t>& values,
                       Range<std::int64_t> range, const std::string& help) {
  state_->add_setting(name, values);
  state_->add(name, "N,N", help, "", [=, &values](const std::string& text) {
    std::istringstream list(text);
    for (std::string item; std::getline(list, item, ',');) {
      values.push_back(number_in(range, name, item));
    }
  });
}

void CommandLine::flag(const std::string& name, bool& value, const std::string& help) {
  state_->add_setting(name, value);
  state_->flags.add_options()(name.c_str(), po::bool_switch(&value), help.c_str());
}

void CommandLine::size_flag(const std::string& name, std::uint64_t& bytes,
                            const std::string& help) {
  const auto set = [&bytes](const std::string& text) {
    const auto parsed = rivno::detail::parse_bytes(text);
    bytes = parsed.value_or(0);
    return parsed.has_value();
  };
  custom_flag(name, "SIZE", set, "bytes from 1, such as 4096, 64K or 2M", help);
  state_->add_setting(name, bytes);
}

void CommandLine::custom_flag(const std::string& name, const std::string& value_name,
                              const std::function<bool(const std::string&)>& set,
                              const std::string& allowed, const std::string& help) {
  state_->settings[name] = [this, name] {
    return given(name) ? state_->values[name].as<std::string>() : "";
  };
  state_->add(name, value_name.c_str(), help + ": " + allowed, "", [=](const std::string& text) {
    if (!set(text)) throw bad_value(name, text, allowed);
  });
}

void CommandLine::argument(const std::string& name, std::string& value, const std::string& help) {
  state_->positionals.push_back(
      {name, help, {1, 1}, [&value](const std::string& word) { value = word; }});
}

void CommandLine::optional_argument(const std::string& name, std::string& value,
                                    const std::string& help) {
  argument("[" + name + "]", value, help);
  state_->positionals.back().words.least = 0;
}

void CommandLine::argument(const std::string& name, std::vector<std::string>& values,
                           const std::string& help) {
  const auto add = [&values](const std::string& word) { values.push_back(word); };
  state_->positionals.push_back({name + "...", help, {1, SIZE_MAX}, add});
}

void CommandLine::parse(const std::vector<std::string>& arguments) {
  state_->flags.add_options()("json", "print one JSON object")("help", "print this");
  const auto style =
      po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  try {
    const auto parsed =
        po::command_line_parser(arguments).options(state_->flags).style(style).run();
    po::store(parsed, state_->values);
    fill(state_->positionals, po::collect_unrecognized(parsed.options, po::include_positional),
         given("help"));
  } catch (const po::error& error) {
    throw UsageError(std::string(error.what()) + "; see --help");
  }
  po::notify(state_->values);
}

bool CommandLine::given(const std::string& name) const {
  return state_->values.count(name) > 0 && !state_->values[name].defaulted();
}

std::string CommandLine::settings(const std::vector<std::string>& left_out) const {
  std::vector<std::string> words;
  for (const auto& [name, value] : state_->settings) {
    if (std::ranges::count(left_out, name) == 0) words.push_back("--" + name + '=' + value());
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string CommandLine::usage() const {
  std::string text = "[FLAGS]";
  for (const Positional& positional : state_->positionals) text += " " + positional.name;
  return text;
}

std::string CommandLine::help() const {
  std::ostringstream text;
  if (!state_->positionals.empty()) {
    text << "Arguments:\n";
    for (const Positional& positional : state_->positionals) {
      text << fmt::format("  {:<{}} {}\n", positional.name,
                          state_->flags.get_option_column_width() - 3, positional.help);
    }
    text << '\n';
  }
  text << state_->flags;
  return text.str();
}

}  // namespace cli
