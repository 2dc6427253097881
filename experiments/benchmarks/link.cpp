// bench-link: how soon a rank is busy again after the link that feeds it has slowed down.
#include <algorithm>
#include <cstdlib>
#include <future>
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "synthetic/input.hpp"
#include "timing.hpp"

namespace {

/// Spins on each item, and lists when each began.
struct SpinOnInput {
  const synthetic::Input& input;
  double item_seconds;
  std::int64_t middle;
  std::promise<void>& at_middle;

  void needs(rivno::Interval piece, rivno::Needs& needs) const {
    input.declare_needs(piece, needs);
  }

  std::vector<double> compute(rivno::Interval piece, rivno::Context& context) const {
    static_cast<void>(input.check(context));
    std::vector<double> starts;
    for (std::int64_t item = piece.begin; item < piece.end; ++item) {
      if (item == middle) at_middle.set_value();
      starts.push_back(bench::machine_seconds());
      while (bench::machine_seconds() < starts.back() + item_seconds) {
      }
    }
    return starts;
  }

  static std::vector<double> merge(std::vector<double> left, const std::vector<double>& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  }
};

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-link",
       "Rank 0 holds 400 items of 2 MiB on average, and rank 1 computes them. Half "
       "way, it runs a command\nthat slows the link. Run it on two ranks.",
       "--threads=1 --change='tc qdisc change ...'"});
  double item_seconds = 0.02;
  std::string change = "true";
  program.flag("item-seconds", item_seconds, {0, 1}, "an item's cost");
  program.flag("change", change, {}, "the shell command");

  return program.run([&](rivno::Runtime& runtime) {
    if (runtime.ranks() != 2 || runtime.threads() != 1) {
      throw apps::UsageError("it needs two ranks and --threads=1");
    }
    constexpr std::int64_t items = 400;
    constexpr std::int64_t middle = items / 2;
    constexpr std::int64_t window = 20;
    const synthetic::Input input(runtime, items, {items, 2 << 20, 1}, 0);
    std::future<int> status;
    std::promise<void> at_middle;
    if (!runtime.is_root()) {
      status = std::async(std::launch::async, [&, reached = at_middle.get_future()]() mutable {
        reached.get();
        return std::system(change.c_str());  // NOLINT(cert-env33-c): the user's own command.
      });
    }
    runtime.from_root([] {});
    const std::vector<double> starts =
        runtime.run(SpinOnInput{input, item_seconds, middle, at_middle}, rivno::Interval{0, items},
                    {.idle_ranks = {0}});
    if (status.valid() && status.get() != 0) throw std::runtime_error("--change failed");

    const auto busy = [&](std::int64_t from, std::int64_t to) {
      return double(to - from) * item_seconds / (starts[to] - starts[from]);
    };
    double worst = 1;
    for (std::int64_t from = middle + window; from + window < items; ++from) {
      worst = std::min(worst, busy(from, from + window));
    }
    program.result("busy_before", busy(0, middle));
    program.result("busy_first_20", busy(middle, middle + window));
    program.result("busy_next_20", busy(middle + window, middle + 2 * window));
    program.result("busy_worst_later_20", worst);
  });
}
