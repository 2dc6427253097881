// What the check modes add to one call: a job before its run and a job after it. Neither has
// pieces. Each rank does its part as it opens the job, and all end with the same results.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "checker.hpp"
#include "logged_work.hpp"
#include "scheduler/gpu.hpp"
#include "values/sample.hpp"

namespace rivno::detail {

/// One thread at a time. It throws the Failure that ends the program, on every rank alike.
class RunCheck {
 public:
  /// In the order of the program's calls.
  RunCheck(Checker& checker, const char* type_name, const RunOptions& run_options);

  /// The work of the job before the run, or null.
  Work* before(Work& work, std::string name, const std::function<std::list<Gpu>()>& open_gpus);
  /// What the run is to compute in place of the work.
  Work& work_to_run();
  /// The work of the job after the run, or null. It makes `result` the program's own.
  Work* after(Opaque& result);

  /// Takes the result of either job.
  void conclude(Opaque result);

 private:
  /// Empty for work that can be checked.
  [[nodiscard]] std::string objection() const;
  /// `samples` gets pieces to compare with other ranks'.
  [[nodiscard]] CheckResults examine(std::vector<Sample>& samples);
  [[nodiscard]] RecordedRun identity() const;
  [[nodiscard]] std::string_view check_flag() const;
  [[nodiscard]] std::string_view record_flag() const;

  Checker& checker_;
  const char* type_name_;
  const RunOptions& run_options_;
  Checker::RunNumber number_;
  Work* work_ = nullptr;
  std::string name_;
  std::list<Gpu> gpus_;
  RecordedRun recorded_;
  std::optional<ResultLog> log_;
  std::optional<LoggedWork> logged_;
  std::unique_ptr<Work> job_;
  bool has_run_ = false;
};

}  // namespace rivno::detail
