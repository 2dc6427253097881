#include "flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/program_options.hpp>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <ranges>
#include <rivno/error.hpp>
#include <set>
#include <sstream>

#include "balancer/policy/choice_text.hpp"

namespace rivno {
namespace detail {
namespace {

namespace po = boost::program_options;

// In the order of the enumerators.
constexpr std::array<std::string_view, 5> backend_names{"auto", "tbb", "cuda", "hybrid", "serial"};
constexpr std::array<std::string_view, 3> check_names{"none", "laws", "devices"};

constexpr int most_threads = 4096;

// Each parser returns nothing for a bad value.
std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  return error == std::errc{} && end == last ? std::optional(value) : std::nullopt;
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = boost::to_lower_copy(std::string(text));
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  return std::nullopt;
}

std::optional<double> parse_seconds(std::string_view text) {
  const std::optional<double> seconds = parse_real(text);
  return seconds > 0 && seconds <= 1e9 ? seconds : std::nullopt;
}

std::optional<double> parse_tolerance(std::string_view text) {
  const std::optional<double> share = parse_real(text);
  return share >= 0 && share < 1 ? share : std::nullopt;
}

struct Flag {
  std::string name;
  /// Empty for a switch.
  std::string value_name;
  std::string purpose;
  std::string allowed;
  /// False for a bad value.
  std::function<bool(Options&, std::string_view)> set;
  /// False for one that is spelled only --rivno-NAME.
  bool has_bare_name = true;

  [[nodiscard]] std::string variable() const {
    std::string text = "RIVNO_";
    for (const char letter : name) text += letter == '-' ? '_' : char(std::toupper(letter));
    return text;
  }
};

template <class T, class Parse>
auto setter(T Options::* field, Parse parse) {
  return [=](Options& options, std::string_view text) {
    auto value = parse(text);
    if (value) options.*field = static_cast<T>(std::move(*value));
    return value.has_value();
  };
}

template <class Enum, std::size_t N>
Flag choice(const char* name, const char* purpose, Enum Options::* field,
            const std::array<std::string_view, N>& names) {
  const auto parse = [&names](std::string_view text) { return parse_name(text, names); };
  return {name, "NAME", purpose, fmt::format("{}", fmt::join(names, ", ")), setter(field, parse)};
}

Flag count(const char* name, const char* purpose, int Options::* field, int most) {
  const auto parse = [most](std::string_view text) { return parse_count_or_auto(text, most); };
  return {name, "N", purpose, fmt::format("auto, or 1 to {}", most), setter(field, parse)};
}

Flag toggle(const char* name, const char* purpose, bool Options::* field) {
  return {name, "", purpose, "true, false, on, off, yes, no, 1, 0", setter(field, parse_switch)};
}

Flag prefixed(Flag flag) {
  flag.has_bare_name = false;
  return flag;
}

const std::vector<Flag>& all_flags() {
  const auto file = [](std::string_view text) {
    return text.empty() ? std::nullopt : std::optional<std::string>(text);
  };
  const auto stack = [](std::string_view text) {
    const auto bytes = parse_bytes(text);
    return bytes >= least_stack_bytes && bytes <= most_stack_bytes ? bytes : std::nullopt;
  };
  const auto buffers = [](std::string_view text) {
    const auto bytes = parse_bytes(text);
    return bytes >= least_transfer_bytes ? bytes : std::nullopt;
  };
  const auto limit = [](std::string_view text) {
    return text == "none" ? 0.0 : parse_seconds(text);
  };
  const auto timer = [](std::string_view text) {
    return text == "auto" ? 0.0 : parse_seconds(text);
  };
  static const std::vector<Flag> flags{
      choice("balance", "who gives work", &Options::balance, balance_names),
      choice("presplit", "how the problem is first cut", &Options::presplit, presplit_names),
      count("pieces", "pieces a rank in the pre-split", &Options::pieces, most_pieces),
      choice("distribute", "how they are dealt", &Options::distribute, distribute_names),
      choice("backend", "what computes", &Options::backend, backend_names),
      count("threads", "workers a rank", &Options::threads, most_threads),
      {"grain", "N", "most items in a piece",
       "auto, compute, guided, factoring, or a number of items from 1",
       setter(&Options::grain, parse_grain)},
      choice("transfer", "when a piece's data starts to move", &Options::transfer, transfer_names),
      choice("transfer-estimate", "how its time is predicted", &Options::transfer_estimate,
             estimate_names),
      {"transfer-memory", "SIZE", "the most for its buffers on a rank", "1G, or any size from 4K",
       setter(&Options::transfer_memory, buffers)},
      prefixed(toggle("private-arrays", "use messages for arrays even within a host",
                      &Options::private_arrays)),
      {"hierarchy", "GxHxR", "the network's levels",
       "counts from the widest level down to ranks, such as 4x8x16",
       setter(&Options::hierarchy, parse_hierarchy)},
      {"topology", "FILE", "the network, for all-topo", "a net.json, or Slurm's topology.conf",
       setter(&Options::topology, file)},
      {"stack-size", "SIZE", "each worker's stack", "256K to 64G, such as 64M",
       setter(&Options::stack_size, stack)},
      toggle("reproducible", "the same bits for any ranks, threads and strategy",
             &Options::reproducible),
      {"time-limit", "SECONDS", "cut runs short, this long after the start",
       "none, or a number above 0, up to 1e9", setter(&Options::time_limit, limit)},
      prefixed({"patience", "SECONDS", "name a slow item or a silent rank after this long",
                "30, or any number above 0, up to 1e9", setter(&Options::patience, parse_seconds)}),
      {"checkpoint", "FILE", "save the runs there, on a timer and on a signal", "a file name",
       setter(&Options::checkpoint, file)},
      {"checkpoint-every", "SECONDS", "that timer", "auto, or any number above 0, up to 1e9",
       setter(&Options::checkpoint_every, timer)},
      toggle("resume", "go on from the checkpoint, if there is one", &Options::resume),
      prefixed(toggle("resume-anyway", "resume even where the task's data or the arguments differ",
                      &Options::resume_anyway)),
      toggle("progress", "show progress on standard error", &Options::progress),
      toggle("stats", "sum up the runs on standard error at the end", &Options::stats),
      {"report", "FILE", "write a JSON record of the runs", "a file name",
       setter(&Options::report, file)},
      {"trace", "FILE", "write a timeline of the runs, for Perfetto", "a file name",
       setter(&Options::trace, file)},
      choice("check", "test each task on sampled pieces", &Options::check, check_names),
      {"check-tolerance", "X", "how far real numbers may differ in checks, and between ranks",
       "1e-9, or any share of their size from 0 and below 1",
       setter(&Options::check_tolerance, parse_tolerance)},
      {"record", "FILE", "write intermediate results there", "a file name",
       setter(&Options::record, file)},
      {"compare", "FILE", "compare intermediate results with that record", "a file name",
       setter(&Options::compare, file)},
  };
  return flags;
}

const Flag* find_flag(std::string_view name) {
  const auto found = std::ranges::find(all_flags(), name, &Flag::name);
  return found == all_flags().end() ? nullptr : &*found;
}

po::options_description describe_flags(const std::string& prefix) {
  po::options_description description(
      "Rivno's flags, also spelled --rivno-NAME or set as RIVNO_NAME (defaults first)", 100);
  for (const Flag& flag : all_flags()) {
    const std::string name = (flag.has_bare_name ? prefix : "rivno-") + flag.name;
    if (flag.value_name.empty()) {
      description.add_options()(name.c_str(), flag.purpose.c_str());
    } else {
      description.add_options()(name.c_str(), po::value<std::string>()->value_name(flag.value_name),
                                (flag.purpose + ": " + flag.allowed).c_str());
    }
  }
  return description;
}

void set(Options& options, const Flag& flag, const std::string& value, const std::string& origin) {
  if (flag.set(options, value)) return;
  const std::string problem = value.empty() ? "needs a value" : "cannot be '" + value + "'";
  throw Error(fmt::format("--{}{} {}; allowed: {}", flag.name, origin, problem, flag.allowed));
}

void validate_checks(const Options& options) {
  if (!options.record.empty() && !options.compare.empty()) {
    throw Error("--record and --compare are for two launches, the second after the first");
  }
  if (wants_checks(options) && !options.checkpoint.empty()) {
    throw Error(
        "--check, --record and --compare cannot go with --checkpoint, since a resumed run does not "
        "compute what was saved");
  }
  if (options.check == Check::devices &&
      (options.backend == Backend::tbb || options.backend == Backend::serial)) {
    throw Error(fmt::format("--check=devices needs a GPU, which --backend={} rules out",
                            name_of(options.backend)));
  }
}

}  // namespace

std::vector<std::string> take_flags(int& argc, char** argv, bool bare_flags) {
  constexpr std::string_view long_prefix = "--rivno-";
  std::vector<std::string> taken;
  int kept = std::min(argc, 1);
  bool ended = false;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    ended = ended || word == "--";
    const bool is_long = !ended && word.starts_with(long_prefix);
    const bool is_bare = !ended && bare_flags && word.starts_with("--");
    const std::string_view rest = word.substr(is_long ? long_prefix.size() : is_bare ? 2 : 0);
    const Flag* flag = is_long || is_bare ? find_flag(rest.substr(0, rest.find('='))) : nullptr;
    if (!is_long && (flag == nullptr || !flag->has_bare_name)) {
      argv[kept++] = argv[i];
      continue;
    }
    taken.push_back(flag == nullptr ? std::string(word) : "--" + std::string(rest));
    const bool value_follows = flag != nullptr && !flag->value_name.empty() && rest == flag->name;
    if (value_follows && i + 1 < argc && !std::string_view(argv[i + 1]).starts_with("--")) {
      taken.back() += std::string("=") + argv[++i];
    }
    if (taken.back().find('=') + 1 == taken.back().size()) taken.back().pop_back();
  }
  if (kept < argc) argv[kept] = nullptr;
  argc = kept;
  return taken;
}

Invocation take_command_line(int& argc, char** argv, bool bare_flags) {
  std::vector<std::string> flags = take_flags(argc, argv, bare_flags);
  return {std::move(flags), {argv + std::min(argc, 1), argv + argc}};
}

Invocation command_line_of_process(bool bare_flags) {
  std::vector<std::string> words;
  std::ifstream line("/proc/self/cmdline");
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  int argc = static_cast<int>(argv.size());
  return take_command_line(argc, argv.data(), bare_flags);
}

Options apply_flags(Options options, const std::vector<std::string>& flags) {
  std::set<const Flag*> given;
  // From the last, so that a value that is overridden is never checked.
  for (const std::string& word : std::views::reverse(flags)) {
    const std::size_t equals = std::min(word.find('='), word.size());
    const Flag* flag = find_flag(std::string_view(word).substr(2, equals - 2));
    if (flag == nullptr) throw Error("there is no flag " + word.substr(0, equals));
    if (!given.insert(flag).second) continue;
    const std::string implied = flag->value_name.empty() ? "true" : "";
    set(options, *flag, equals < word.size() ? word.substr(equals + 1) : implied, "");
  }
  for (const Flag& flag : all_flags()) {
    const char* const value = std::getenv(flag.variable().c_str());
    if (value != nullptr && *value != '\0' && !given.contains(&flag)) {
      set(options, flag, value, " (from " + flag.variable() + ")");
    }
  }
  if (!options.record.empty() || !options.compare.empty()) options.reproducible = true;
  options.resume |= options.resume_anyway;
  return options;
}

void validate(const Options& options, int ranks) {
  // Fields get the flags' own checks and messages.
  Options scratch;
  const auto check = [&](std::string_view name, auto value, bool is_default) {
    if (!is_default) set(scratch, *find_flag(name), fmt::to_string(value), "");
  };
  check("threads", options.threads, options.threads == 0);
  check("pieces", options.pieces, options.pieces == 0);
  check("grain", options.grain.items, options.grain.rule != Grain::Rule::fixed);
  check("transfer-memory", options.transfer_memory, false);
  check("stack-size", options.stack_size, options.stack_size == 0);
  check("time-limit", options.time_limit, options.time_limit == 0);
  check("patience", options.patience, false);
  check("checkpoint-every", options.checkpoint_every, options.checkpoint_every == 0);
  check("check-tolerance", options.check_tolerance, false);
  validate_checks(options);
  if (options.resume && options.checkpoint.empty() && !options.resumes_itself) {
    throw Error("--resume needs --checkpoint=FILE");
  }

  if (!options.topology.empty() && !options.hierarchy.empty()) {
    throw Error("--topology and --hierarchy both describe the network; give only one");
  }

  if (const auto reason = objection(plan_of(options), options.hierarchy, ranks)) {
    throw Error(*reason);
  }
  if (options.backend == Backend::serial && options.threads > 1) {
    throw Error("--backend=serial uses the calling thread alone, so --threads must be auto or 1");
  }
  if (options.backend == Backend::serial && options.stack_size > 0) {
    throw Error(
        "--stack-size cannot resize the calling thread, which --backend=serial uses; use ulimit "
        "-s");
  }
}

Plan plan_of(const Options& options) {
  return {options.balance, options.presplit, options.distribute, options.pieces};
}

bool wants_checks(const Options& options) {
  return options.check != Check::none || !options.record.empty() || !options.compare.empty();
}

std::string_view name_of(Balance balance) {
  return balance_names.at(static_cast<std::size_t>(balance));
}

std::string_view name_of(Backend backend) {
  return backend_names.at(static_cast<std::size_t>(backend));
}

}  // namespace detail

std::string flags_help(bool bare_flags) {
  std::ostringstream text;
  text << detail::describe_flags(bare_flags ? "" : "rivno-");
  return text.str();
}

}  // namespace rivno
