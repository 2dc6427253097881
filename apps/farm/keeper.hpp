// A keeper is a process that runs one worker's jobs and logs them. A rank cannot do that itself:
// once killed, it could not end its jobs' processes. The keeper sees its socket close, and does.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "jobs.hpp"
#include "system.hpp"

namespace farm {

struct Settings {
  std::string log_path;
  std::string log_heading;
  /// A name as the user gave it, and then its path on this host.
  std::string shell = "bash";
  std::int64_t retries = 0;
  /// 0 for none.
  double timeout_seconds = 0;
  std::int64_t max_output_bytes = 16 << 20;
};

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
