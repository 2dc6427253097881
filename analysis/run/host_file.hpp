// Follows the file of --hostfile while the job runs.
#pragma once

#include <optional>
#include <string>

#include "host_list.hpp"

namespace run {

/// It goes by the file's contents, since clocks differ and NFS caches a file's times. An editor may
/// leave the file missing, empty or half written for a moment, so a change must last for a second.
class HostFile {
 public:
  /// Throws `cli::UsageError`.
  explicit HostFile(std::string path);

  [[nodiscard]] const cli::HostList& hosts() const { return hosts_; }
  /// True if `hosts` has changed. It warns once of a file that it cannot use.
  bool look(double now);

 private:
  struct Reading {
    bool operator==(const Reading&) const = default;

    cli::HostList hosts;
    std::string error;
  };

  std::string path_;
  /// A pipe can be read only once.
  bool is_followed_;
  cli::HostList hosts_;
  Reading latest_;
  /// When `latest_` was first read, unless it has been acted on.
  std::optional<double> changed_at_;
  double next_look_ = 0;
};

}  // namespace run
