// rivno-farm: shell commands as the items of a task, with a log that a later run can resume from.
#include <fmt/format.h>
#include <mpi.h>

#include <atomic>
#include <filesystem>
#include <iostream>
#include <memory>
#include <mutex>
#include <rivno/rivno.hpp>

#include "daemon_warnings.hpp"
#include "helper_process.hpp"
#include "log.hpp"
#include "program.hpp"
#include "run_fence.hpp"
#include "shell.hpp"
#include "slots.hpp"

namespace {

/// This rank's helpers. They outlive the run, so that an error in their last writes is reported.
class HelperProcesses {
 public:
  HelperProcesses(const farm::Settings& settings, const std::vector<farm::Slot>& slots)
      : settings_(settings), slots_(slots) {}

  /// Any worker may call it.
  farm::HelperProcess* start() {
    auto helper =
        std::make_unique<farm::HelperProcess>(settings_, slots_[started_++ % slots_.size()]);
    const std::lock_guard lock(mutex_);
    return helpers_.emplace_back(std::move(helper)).get();
  }

  /// As `HelperProcess::finish`.
  std::string finish() {
    for (const auto& helper : helpers_) {
      if (std::string message = helper->finish(); !message.empty()) return message;
    }
    return "";
  }

 private:
  const farm::Settings& settings_;
  const std::vector<farm::Slot>& slots_;
  std::atomic<std::size_t> started_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<farm::HelperProcess>> helpers_;
};

// Not `map`, whose sink takes rows in order: one slow job would keep all later ones out of the log.
struct RunJobs {
  static constexpr bool commutative = true;
  const std::vector<farm::Job>& jobs;
  HelperProcesses& helpers;
  farm::DaemonWarnings& warnings;

  [[nodiscard]] farm::HelperProcess* make_workspace() const { return helpers.start(); }

  farm::Counts compute(rivno::Interval piece, farm::HelperProcess*& helper) const {
    farm::Counts counts;
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      const farm::JobOutcome outcome = helper->run(jobs[i]);
      ++(outcome.succeeded ? counts.succeeded : counts.failed);
      if (outcome.had_daemons_killed) warnings.add(i);
    }
    return counts;
  }

  static farm::Counts merge(farm::Counts left, farm::Counts right) {
    return {left.succeeded + right.succeeded, left.failed + right.failed};
  }
};

struct Plan {
  std::vector<farm::Job> jobs;
  farm::Counts skipped;
};

Plan plan_of(std::vector<farm::Job> jobs, const farm::History& history, bool retry_failed) {
  Plan plan;
  for (farm::Job& job : jobs) {
    const std::optional<bool> succeeded = history.succeeded(job);
    if (!succeeded || (!*succeeded && retry_failed)) {
      plan.jobs.push_back(std::move(job));
    } else {
      ++(*succeeded ? plan.skipped.succeeded : plan.skipped.failed);
    }
  }
  return plan;
}

/// Collective. The message of the lowest rank that has one, or "".
std::string first_error(const rivno::Runtime& runtime, std::string message) {
  int failed_rank = message.empty() ? runtime.ranks() : runtime.rank();
  MPI_Allreduce(MPI_IN_PLACE, &failed_rank, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (failed_rank == runtime.ranks()) return "";
  int size = static_cast<int>(message.size());
  MPI_Bcast(&size, 1, MPI_INT, failed_rank, MPI_COMM_WORLD);
  message.resize(size);
  MPI_Bcast(message.data(), size, MPI_CHAR, failed_rank, MPI_COMM_WORLD);
  return message;
}

/// Collective, for a step in which hosts may differ. What it throws on any rank is a usage error.
void check_on_every_rank(const rivno::Runtime& runtime, const std::function<void()>& step) {
  std::string message;
  try {
    step();
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  message = first_error(runtime, message);
  if (!message.empty()) throw apps::UsageError(message);
}

std::string shell_on_this_host(const std::string& name) try {
  return farm::find_working_shell(name);
} catch (const std::runtime_error& error) {
  throw std::runtime_error(
      fmt::format("cannot use --shell={} on {}: {}", name, cli::host_name(), error.what()));
}

/// Collective. Every job that has ended is in the log when it returns, or throws `rivno::Stopped`.
farm::Counts run_jobs(rivno::Runtime& runtime, const std::vector<farm::Job>& jobs,
                      const farm::Settings& settings, const std::vector<farm::Slot>& slots) {
  HelperProcesses helpers(settings, slots);
  farm::DaemonWarnings warnings;
  farm::Counts counts;
  std::string why_stopped;
  try {
    counts = runtime.run(RunJobs{jobs, helpers, warnings}, rivno::Interval{0, std::ssize(jobs)},
                         {.name = "farm"});
  } catch (const rivno::Stopped& stopped) {
    why_stopped = stopped.what();
  }
  const std::string message = first_error(runtime, helpers.finish());
  warnings.print(jobs, settings.log_path);
  if (!message.empty()) throw rivno::Error(message);
  if (!why_stopped.empty()) {
    throw rivno::Stopped(why_stopped + "; run it again with --resume for the remaining jobs");
  }
  return counts;
}

/// Under `rivno run`, the log takes the place of the checkpoint, and by default its name.
std::string take_name_of_checkpoint() {
  const char* const variable = std::getenv("RIVNO_CHECKPOINT");
  if (variable == nullptr || !cli::Fence::of_process()) return "";
  std::string name = variable;
  unsetenv("RIVNO_CHECKPOINT");
  return name;
}

}  // namespace

int main(int argc, char** argv) {
  if (const std::span arguments(argv, argc); farm::is_helper_process(arguments)) {
    return farm::helper_main(arguments);
  }
  const farm::Slots slots(std::span(argv, argc));
  std::string log_path = take_name_of_checkpoint();
  apps::Program program(argc, argv,
                        {"rivno-farm",
                         "Runs shell commands across the cluster, one for each worker at a time, "
                         "and logs each one's\n"
                         "output and exit status. It exits with 1 if any failed. With --resume it "
                         "goes on with the log,\n"
                         "and skips the jobs that are in it.",
                         "jobs.txt --log=jobs.log --retries=2 --timeout=600 --resume"},
                        // One job a piece, so that none waits behind a long one.
                        {.grain = 1, .resumes_itself = true});
  std::string jobs_path;
  bool resume_failed = false;
  farm::Settings settings;
  settings.logs_after_rank = cli::Fence::of_process().has_value();
  farm::JobNeeds needs;
  program.argument("JOBS.txt", jobs_path, "one command a line; # starts a comment");
  program.flag("log", log_path, {}, "required: JSON lines, in a place that every host sees");
  program.flag("resume-failed", resume_failed, "like --resume, but run the failed jobs again");
  program.flag("shell", settings.shell, {}, "the program that runs each line, as SHELL -c LINE");
  program.flag("retries", settings.retries, {0, 1'000'000}, "more attempts for a job that fails");
  program.flag("timeout", settings.timeout_seconds, {0, 1e9},
               "seconds for one attempt; 0 is no limit");
  program.flag("max-output", settings.max_output_bytes, {0, 1 << 30},
               "bytes kept of each of a job's two streams");
  program.flag("cores-per-job", needs.cores, {1, 1'000'000}, "cores that each job has to itself");
  program.flag("gpus-per-job", needs.gpus, {1, 1'000'000}, "GPUs that each job has to itself");

  farm::Counts total;
  const int status = program.run([&](rivno::Runtime& runtime) {
    if (log_path.empty()) throw apps::UsageError("missing --log=FILE; see --help");
    if (!runtime.options().checkpoint.empty()) {
      throw apps::UsageError("the log is the farm's checkpoint; leave out --checkpoint");
    }
    check_on_every_rank(runtime, [&] { settings.shell = shell_on_this_host(settings.shell); });
    std::vector<farm::Slot> own_slots;
    check_on_every_rank(runtime, [&] { own_slots = slots.assign(needs, runtime.threads()); });
    const bool resume = runtime.options().resume;
    std::optional<farm::Log> log;
    Plan plan;
    program.on_root([&] {
      std::vector<farm::Job> jobs = farm::read_jobs(jobs_path);
      farm::History history;
      try {
        log = farm::Log::claim(log_path, resume || resume_failed, history);
      } catch (const std::runtime_error& error) {
        throw apps::UsageError(error.what());
      }
      plan = plan_of(std::move(jobs), history, resume_failed);
    });
    std::tie(plan.jobs, plan.skipped, settings.log_path, settings.log_heading) =
        runtime.from_root([&] {
          return std::tuple(std::move(plan.jobs), plan.skipped,
                            std::filesystem::absolute(log_path).string(), log->heading());
        });

    total = RunJobs::merge(plan.skipped, run_jobs(runtime, plan.jobs, settings, own_slots));
    program.result("succeeded", total.succeeded);
    program.result("failed", total.failed);
    program.result("skipped", plan.skipped.succeeded + plan.skipped.failed);
  });
  if (status != 0 || total.failed == 0) return status;
  if (program.runtime().is_root()) {
    std::cerr << "rivno-farm: " << total.failed << " of " << total.failed + total.succeeded
              << " jobs failed; see " << log_path << '\n';
  }
  return 1;
}
