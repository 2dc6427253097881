// The line of `--progress`. A terminal has one that is rewritten. A pipe, as under mpirun, or a
// file gets whole lines, ever rarer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "balancer/protocol/message.hpp"

namespace rivno::detail {

class Progress {
 public:
  /// `label` goes before each run's name.
  explicit Progress(const char* label = "") : label_(label) {}

  /// `items` is 0 where the total is not known. It leaves out those restored from a checkpoint.
  void begin(std::string name, std::uint64_t items, double now, std::uint64_t restored_items = 0);
  /// `delay` names a slow item or a silent rank.
  void update(const JobProgress& progress, double now, const std::string& delay = {},
              std::optional<double> bound = {});
  /// For a batch.
  void count(std::uint64_t ended, std::uint64_t submitted, double now);
  void end(double now, std::optional<double> bound = {});
  /// The run has failed, and its line must not run into the message.
  void break_off();

 private:
  /// It grows over all the runs, since a program may make short ones for days.
  [[nodiscard]] double log_interval_seconds(double now) const;
  bool takes_line(double now);
  /// `total` is 0 where it is not known.
  std::string pace(double done, double total, const char* unit, double now);
  void show(const std::string& text, bool stays);

  const char* label_;
  std::string name_;
  std::uint64_t items_ = 0;
  std::uint64_t restored_items_ = 0;
  std::uint64_t runs_ = 0;
  double first_began_ = 0;
  double began_ = 0;
  double last_line_ = -1e9;
  bool line_is_open_ = false;
  /// The rate is taken from `older_`, so that it follows uneven costs.
  struct Mark {
    double seconds = 0;
    double done = 0;
  };
  Mark older_;
  Mark newer_;
};

}  // namespace rivno::detail
