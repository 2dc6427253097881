// rivno-fins: input that only rank 0 can read, and a solver that is not thread-safe.
#include <iostream>
#include <rivno/rivno.hpp>
#include <sstream>

#include "numbers.hpp"
#include "old_solver.hpp"
#include "program.hpp"

namespace {

struct Input {
  std::vector<double> values;
  std::string error;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(values, error);
  }
};

Input read_input() {
  Input input;
  std::string line;
  for (int number = 1; std::getline(std::cin, line); ++number) {
    if (number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      const double m = cli::parse_number<double>(word).value_or(-1);
      if (m >= 0 && m <= fins::largest_m) {
        input.values.push_back(m);
        continue;
      }
      if (word.find('\0') != std::string::npos) return {{}, "the input is not UTF-8 text"};
      return {{},
              "line " + std::to_string(number) + ": '" + word.substr(0, 40) +
                  "' is not a number from 0 to 100, written with a decimal point"};
    }
  }
  if (input.values.empty()) input.error = "standard input has no numbers";
  return input;
}

struct SumOfTips {
  static constexpr bool thread_safe = false;
  const std::vector<double>& values;

  static std::vector<double> make_workspace() { return std::vector<double>(fins::work_length); }

  double compute(rivno::Interval piece, std::vector<double>& work) const {
    double sum = 0;
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      fins::set_up(values[i]);
      sum += fins::solve(work.data());
    }
    return sum;
  }

  static double merge(double left, double right) { return left + right; }
};

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"rivno-fins",
                         "Gives the mean tip temperature of cooling fins. Standard input has each "
                         "fin's parameter\nm, from 0 to 100, with white space between them.",
                         "< fins.txt"});
  return program.run([&](rivno::Runtime& runtime) {
    const Input input = runtime.from_root(read_input);
    if (!input.error.empty()) throw apps::UsageError(input.error);
    const std::int64_t count = std::ssize(input.values);
    const double sum =
        runtime.run(SumOfTips{input.values}, rivno::Interval{0, count}, {.name = "fins"});
    program.result("fins", static_cast<std::uint64_t>(count));
    program.result("mean_tip", sum / static_cast<double>(count));
  });
}
