// A program's own flags and arguments: declaring them, reading them and describing them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace cli {

/// Bad usage or input. The program exits with 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class T>
struct Range {
  T least;
  T most;
};

/// It always has `--json` and `--help`.
class CommandLine {
 public:
  CommandLine();
  ~CommandLine();

  // Each flag's variable holds its default. A default below the range is not shown in the help.
  void flag(const std::string& name, std::int64_t& value, Range<std::int64_t> range,
            const std::string& help);
  void flag(const std::string& name, double& value, Range<double> range, const std::string& help);
  /// Any text that is not empty, such as a file's name, where there are no `choices`.
  void flag(const std::string& name, std::string& value, const std::vector<std::string>& choices,
            const std::string& help);
  /// Numbers with commas between them.
  void flag(const std::string& name, std::vector<std::int64_t>& values, Range<std::int64_t> range,
            const std::string& help);
  /// A number of bytes, such as 2M.
  void size_flag(const std::string& name, std::uint64_t& bytes, const std::string& help);
  /// A switch, which takes no value.
  void flag(const std::string& name, bool& value, const std::string& help);
  /// A value of any other form. `set` returns false for one that is not `allowed`.
  void custom_flag(const std::string& name, const std::string& value_name,
                   const std::function<bool(const std::string&)>& set, const std::string& allowed,
                   const std::string& help);

  // Words that are not flags fill these in order, so only the last may be optional or a list.
  // `name` is such as "FILE".
  void argument(const std::string& name, std::string& value, const std::string& help);
  void optional_argument(const std::string& name, std::string& value, const std::string& help);
  /// One or more.
  void argument(const std::string& name, std::vector<std::string>& values, const std::string& help);

  /// Sets the variables, or throws `UsageError`.
  void parse(const std::vector<std::string>& arguments);

  [[nodiscard]] bool given(const std::string& name) const;
  /// Lists every declared flag except those `left_out` with its value, whether given or default, in
  /// one spelling. Programs use it as a fingerprint, which then covers any new flag.
  [[nodiscard]] std::string settings(const std::vector<std::string>& left_out = {}) const;
  /// What follows the program's name, such as "[FLAGS] FILE...".
  [[nodiscard]] std::string usage() const;
  [[nodiscard]] std::string help() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cli
