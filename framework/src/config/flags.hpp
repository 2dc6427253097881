// Options from flags and variables.
#pragma once

#include <rivno/options.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "balancer/policy/plan.hpp"

namespace rivno::detail {

inline constexpr std::uint64_t least_stack_bytes = 256 << 10;
inline constexpr std::uint64_t most_stack_bytes = std::uint64_t{64} << 30;

/// Removes Rivno's flags from `argv`, and returns each as `--name=value` or, for a switch or a
/// missing value, `--name`.
std::vector<std::string> take_flags(int& argc, char** argv, bool bare_flags);

struct Invocation {
  /// As `take_flags` gives them.
  std::vector<std::string> flags;
  std::vector<std::string> own_arguments;
};

/// Removes Rivno's flags from `argv`.
Invocation take_command_line(int& argc, char** argv, bool bare_flags);

/// For a program that has not passed its arguments on.
Invocation command_line_of_process(bool bare_flags);

/// `options`, overridden by the RIVNO_ variables and then by `flags`, each of which starts with
/// `--`. Throws Error on a bad value.
Options apply_flags(Options options, const std::vector<std::string>& flags);

/// Throws Error for a value out of range, or a combination that makes no sense.
void validate(const Options& options, int ranks);

Plan plan_of(const Options& options);

/// Whether any check mode is on.
bool wants_checks(const Options& options);

std::string_view name_of(Balance balance);
std::string_view name_of(Backend backend);

}  // namespace rivno::detail
