// Each worker has a helper process, which runs its jobs and logs them. A rank cannot do that
// itself, since once killed it could not kill its jobs. The helper sees its socket close, and kills
// them.
#pragma once

#include <span>
#include <string>

#include "jobs.hpp"
#include "settings.hpp"
#include "slots.hpp"
#include "system.hpp"

namespace farm {

/// Of a job's last attempt.
struct JobOutcome {
  bool succeeded = false;
  bool had_daemons_killed = false;
};

/// The rank's handle on a helper process.
class HelperProcess {
 public:
  /// On the worker's thread, inside the run.
  HelperProcess(const Settings& settings, const Slot& slot);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  /// Returns once the job has ended. Its record may not be in the log yet.
  JobOutcome run(const Job& job);

  /// Waits until every record is in the log, and ends the helper. Returns an error message, or "".
  std::string finish();

 private:
  cli::Descriptor socket_;
  pid_t process_ = 0;
};

/// A helper is this same program under another name, since a fork of an MPI process is not safe.
bool is_helper_process(std::span<char*> arguments);
int helper_main(std::span<char*> arguments);

}  // namespace farm
