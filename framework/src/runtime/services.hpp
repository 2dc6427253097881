// What a rank's calls share.
#pragma once

#include <mutex>
#include <unordered_set>

#include "check/checker.hpp"
#include "checkpoint/checkpointer.hpp"
#include "data/service.hpp"
#include "device_selector.hpp"
#include "items/death_records.hpp"
#include "profile/progress.hpp"
#include "profile/report.hpp"
#include "scheduler/scheduler.hpp"

namespace rivno::detail {

struct Services {
  const Options& options;
  Scheduler& scheduler;
  DataService& data;
  DeviceSelector devices;
  /// Null without a checkpoint.
  Checkpointer* checkpointer = nullptr;
  /// Null but on rank 0.
  Report* report = nullptr;
  /// Null without a check mode.
  Checker* checker = nullptr;
  /// Null unless there are stats, a report or a trace.
  Profiler* profiler = nullptr;
  /// Null unless the job runs under `rivno run`.
  DeathRecords* death_records = nullptr;
  double began = now_seconds();
  Progress progress = Progress();
  /// From the record that the last blocking run replaced, for its allocations.
  std::vector<RunRecord::Rank> spare_ranks{};

  /// Guards the rest.
  std::mutex mutex{};
  /// Of blocking runs. They start when all earlier calls have ended, so every rank has the same.
  RunHistories histories{};
  /// Of submitted tasks. They end in another order on each rank, so these hold no layouts.
  RunHistories submitted_histories{};
  /// Hashes of the types of task whose data all ranks have compared whole.
  std::unordered_set<std::size_t> compared_types{};
  /// Those that have been through a `Recheck`.
  std::unordered_set<std::size_t> rechecked_functions{};
  bool has_kept_cells = false;
};

}  // namespace rivno::detail
