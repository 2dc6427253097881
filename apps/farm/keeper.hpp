// A keeper is a process that runs one worker's jobs and logs them. A rank cannot do that itself:
// once killed, it could not end its jobs' processes. The keeper sees its socket close, and does.
#pragma once

#include <span>
#include <string>

#include "jobs.hpp"
#include "settings.hpp"
#include "system.hpp"

namespace farm {

/// The rank's handle on a keeper process.
class Keeper {
 public:
  explicit Keeper(const Settings& settings);
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper();

  /// Tells whether the job succeeded. Its record may not be in the log yet.
  bool run(const Job& job);

  /// Waits until every record is in the log, and ends the keeper. Returns an error message, or "".
  std::string finish();

 private:
  Descriptor socket_;
  pid_t process_ = 0;
};

/// A keeper is this same program under another name, since a fork of an MPI process is not safe.
bool is_keeper(std::span<char*> arguments);
int keeper_main(std::span<char*> arguments);

}  // namespace farm
