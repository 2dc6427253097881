// Hosts as people and launchers write them: names, with or without slots, in a list or a file.
#pragma once

#include <string>
#include <vector>

namespace cli {

struct HostList {
  bool operator==(const HostList&) const = default;

  std::vector<std::string> names;
  /// At least one for each name, or empty where none were given.
  std::vector<int> slots;
};

// Every failure of these two is a `UsageError`.
/// From the value of --hosts, such as `ash:16,elm:8`.
HostList parse_host_list(const std::string& text);
/// Reads a host file as MPICH, Open MPI and the batch systems write it.
HostList read_host_file(const std::string& path);

}  // namespace cli
