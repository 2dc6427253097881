// What a program can set: for its whole Runtime, and for one run.
#pragma once

#include <cstdint>
#include <functional>
#include <rivno/choices.hpp>
#include <string>
#include <vector>

namespace rivno {

enum class Backend : std::uint8_t { automatic, tbb, cuda, hybrid, serial };
enum class Check : std::uint8_t { none, laws, devices };

/// A flag overrides a variable, and a variable overrides the field. Rank 0's values hold for all.
struct Options {
  Balance balance = Balance::all_topo;
  Presplit presplit = Presplit::equal;
  /// Pieces a rank in the pre-split; 0 suits the strategy.
  int pieces = 0;
  Distribute distribute = Distribute::block;
  Backend backend = Backend::automatic;
  /// Workers a rank; 0 is the rank's fair share of the cores that it may use.
  int threads = 0;
  Grain grain{};
  Transfer transfer = Transfer::deferred;
  TransferEstimate transfer_estimate = TransferEstimate::linear;
  /// The most bytes of buffers for data on each rank.
  std::uint64_t transfer_memory = std::uint64_t{1} << 30;
  bool reproducible = false;
  bool progress = false;
  bool stats = false;
  /// Where to write a JSON record of the program's runs.
  std::string report{};
  /// For example {4, 8, 16} for groups, hosts and ranks. Empty discovers the levels.
  std::vector<int> hierarchy{};
  /// Bytes of stack for each worker; 0 leaves the system's default.
  std::uint64_t stack_size = 0;
  /// False leaves `--threads` and the like to the program. `--rivno-threads` works either way.
  bool bare_flags = true;
  /// Seconds from the Runtime's construction, after which runs are cut short; 0 is no limit.
  double time_limit = 0;
  /// Where to save the program's runs.
  std::string checkpoint{};
  /// Seconds between checkpoints; 0 lets them grow with the job's age, from 1 to 300.
  double checkpoint_every = 0;
  bool resume = false;
  /// The program gives `resume` a meaning of its own, so it is allowed without a checkpoint.
  bool resumes_itself = false;
  /// Where to write a timeline of the program's runs.
  std::string trace{};
  Check check = Check::none;
  /// How far floating-point values may differ in a check, relative to their size.
  double check_tolerance = 1e-9;
  /// Where to write intermediate results, and where to read those that these must equal.
  std::string record{};
  std::string compare{};
  /// A file that describes the network, for `all-topo`.
  std::string topology{};
  /// Resumes even where the task's data or the program's arguments differ from the checkpoint's.
  bool resume_anyway = false;
  /// Seconds after which a slow item or a silent rank is named.
  double patience = 30;
  /// Keeps a host's ranks from using each other's blocks of an array in shared memory.
  bool private_arrays = false;
};

struct RunOptions {
  /// The report sums runs by name. The default is the task's type.
  std::string name{};
  /// No split may leave a part with fewer items.
  std::uint64_t min_size = 1;
  /// An Interval or a Box is cut only at multiples of this.
  std::uint64_t alignment = 1;
  /// Ranks that compute nothing in a run of a task, such as those that only hold data.
  std::vector<int> idle_ranks{};
  /// Seconds from this run's start, after which it is cut short; 0 is no limit.
  double time_limit = 0;
  /// The run's parameters. Ranks and checkpoints then compare this in place of the task's data.
  std::string fingerprint{};
  /// For `transform`: only rank 0 gets the results.
  bool root_only = false;
  /// For `parallel_for`: the body writes only files or the like, and not the program's memory.
  bool external_effects = false;
  /// For `for_each`: cells of an integer type are values, and not indices into a rank's own arrays.
  bool cells_are_values = false;
  /// For a task or a tree with a bound: called on rank 0, from any thread but never twice at once,
  /// when that rank learns of a better bound. Rank 0 answers no other rank meanwhile.
  std::function<void(double)> on_improve{};
  // These three are for `map`, `transform` and `try_transform`.
  /// Items run in child processes, so that one that crashes or exits fails alone.
  bool isolate = false;
  /// Seconds after which an isolated item is killed, and fails; 0 is no limit.
  double item_timeout = 0;
  /// How many more times an item that has failed is tried.
  int retries = 0;
};

/// Rivno's flags, one a line, for a program's `--help`.
std::string flags_help(bool bare_flags = true);

}  // namespace rivno
