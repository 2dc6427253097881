// What a program's --report file says. docs/profiling.md describes its fields.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace report {

/// Where the workers' time went, in seconds summed over the workers.
struct Account {
  [[nodiscard]] double useful() const { return compute + split + merge; }
  [[nodiscard]] double transfer() const { return communication + data_wait; }
  /// `seconds` as a share of the available time.
  [[nodiscard]] double share(double seconds) const {
    return available > 0 ? seconds / available : 0;
  }

  /// The share of the workers' active time in which they had a core, and no other process did.
  [[nodiscard]] double own_share() const {
    const double active = useful() + overhead + communication;
    return active > foreign ? 1 - foreign / active : 0;
  }

  double available = 0;
  double compute = 0;
  double split = 0;
  double merge = 0;
  double overhead = 0;
  double communication = 0;
  double data_wait = 0;
  double idle = 0;
  double outside = 0;
  /// Time spent waiting for a core. It is also counted in the fields above.
  double foreign = 0;
};

struct Part {
  const char* name;
  double Account::* seconds;
  const char* in_words;
};

/// The parts of an account, which add up to the available time.
inline constexpr std::array<Part, 8> parts{{
    {"compute_seconds", &Account::compute, "computing"},
    {"split_seconds", &Account::split, "splitting"},
    {"merge_seconds", &Account::merge, "merging"},
    {"overhead_seconds", &Account::overhead, "Rivno's overhead"},
    {"communication_seconds", &Account::communication, "communication"},
    {"data_wait_seconds", &Account::data_wait, "waiting for data"},
    {"idle_seconds", &Account::idle, "idling"},
    {"outside_seconds", &Account::outside, "outside the run"},
}};

struct Device {
  std::string name;
  double items = 0;
  Account account;
};

struct Rank {
  int workers = 0;
  Account account;
  std::vector<Device> devices;
  /// Lenders, each with its number of loans.
  std::vector<std::pair<int, double>> borrowed_from;
};

struct LongPiece {
  double seconds = 0;
  double items = 0;
  /// Its place in the split tree, between 0 and 1.
  double from = 0;
  double to = 1;
  int rank = 0;
  bool divisible = false;
};

inline constexpr int profile_depth = 10;
inline constexpr std::size_t profile_ranges = 1 << profile_depth;
inline constexpr std::size_t most_long_pieces = 16;

/// All runs of one name, summed.
struct Run {
  std::string name;
  std::string balance;
  double count = 1;
  double seconds = 0;
  double quiet_seconds = 0;
  double startup_seconds = 0;
  double workers = 0;
  double gpu_share = 0;
  bool sized = false;
  double items = 0;
  double pieces = 0;
  double messages = 0;
  double steals = 0;
  double bytes_moved = 0;
  Account account;
  double load_balance = 1;
  double communication_efficiency = 1;
  double parallel_efficiency = 1;
  /// Empty where there is none.
  std::vector<double> cost_profile;
  /// Longest first.
  std::vector<LongPiece> longest_pieces;
  std::vector<Rank> ranks;
};

struct Region {
  std::string name;
  double count = 0;
  double seconds = 0;
  double rank = 0;
  bool holds_runs = false;
};

/// Runs of one name whose workers left no figures.
struct UnfinishedRun {
  std::string name;
  double count = 0;
  double seconds = 0;
};

struct Report {
  [[nodiscard]] double seconds_in_runs() const;
  /// Such as "'solve (interrupted)' took 3 s, and left no figures", or empty.
  [[nodiscard]] std::string unfinished_in_words() const;
  /// The number of items that --grain fixed, or 0.
  [[nodiscard]] std::uint64_t fixed_grain() const;

  std::string file;
  std::string program;
  bool simulated = false;
  bool crowded = false;
  double seconds = 0;
  double between_runs_seconds = 0;
  /// Maps each flag's name to its value, as a command line spells it.
  std::map<std::string, std::string> options;
  /// Both are longest first.
  std::vector<Region> regions;
  std::vector<Run> runs;
  std::vector<UnfinishedRun> unfinished_runs;
};

/// Throws `cli::UsageError`.
Report read_report(const std::string& path);

}  // namespace report
