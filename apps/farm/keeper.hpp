// A keeper is a process that runs one worker's jobs and logs them. A rank cannot do that itself:
// once killed, it could not end its jobs' processes. The keeper sees its socket close, and does.
#pragma once

#include <span>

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

  /// Tells whether the job succeeded, once it is in the log.
  bool run(const Job& job);

 private:
  Descriptor socket_;
  pid_t process_ = 0;
};

/// A keeper is this same program under another name, since a fork of an MPI process is not safe.
bool is_keeper(std::span<char*> arguments);
int keeper_main(std::span<char*> arguments);

}  // namespace farm
