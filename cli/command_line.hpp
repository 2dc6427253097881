// A program's own flags: declaring them, reading them and describing them.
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

  // Each flag's variable holds its default. One below its range is not shown in the help.
  void flag(const std::string& name, std::int64_t& value, Range<std::int64_t> range,
            const std::string& help);
  void flag(const std::string& name, double& value, Range<double> range, const std::string& help);
  /// Any text where there are no `choices`.
  void flag(const std::string& name, std::string& value, const std::vector<std::string>& choices,
            const std::string& help);
  /// Numbers with commas between them.
  void flag(const std::string& name, std::vector<std::int64_t>& values, Range<std::int64_t> range,
            const std::string& help);
  /// A value of any other form. `set` returns false for one that is not `allowed`.
  void custom_flag(const std::string& name, const std::string& value_name,
                   const std::function<bool(const std::string&)>& set, const std::string& allowed,
                   const std::string& help);

  /// Sets the variables, or throws `UsageError`.
  void parse(const std::vector<std::string>& arguments);

  [[nodiscard]] bool given(const std::string& name) const;
  [[nodiscard]] std::string help() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cli
