#include "hosts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "host_list.hpp"
#include "numbers.hpp"
#include "text_file.hpp"

namespace place {
namespace {

cli::UsageError bad_hosts(const std::string& cause) { return cli::UsageError{"--hosts: " + cause}; }

Hosts hosts_of(const cli::HostList& list) { return {list.names, list.slots, ""}; }

}  // namespace

Hosts parse_hosts(const std::string& text, int ranks) {
  Hosts hosts;
  if (const auto count = cli::parse_number<double>(text)) {
    if (!(*count >= 1 && *count <= ranks) || *count != static_cast<int>(*count)) {
      throw bad_hosts(
          fmt::format("{} is not a whole number from 1 to the {} ranks", cli::shown(text), ranks));
    }
    for (int host = 0; host < *count; ++host) hosts.names.push_back(fmt::format("host{}", host));
  } else if (std::error_code ignored; text.find('/') != std::string::npos ||
                                      std::filesystem::is_regular_file(text, ignored)) {
    hosts = hosts_of(cli::read_host_file(text));
    hosts.file = text;
  } else {
    hosts = hosts_of(cli::parse_host_list(text));
    // A mistyped file name would otherwise put every rank on a host of that name.
    if (hosts.names.size() == 1 && hosts.slots.empty()) {
      throw bad_hosts(fmt::format("there is no file {}; for one host, write {}:{}",
                                  cli::shown(text), text, ranks));
    }
  }
  if (hosts.slots.empty()) {
    const int count = std::min(static_cast<int>(hosts.names.size()), ranks);
    hosts.names.resize(count);
    for (int host = 0; host < count; ++host)
      hosts.slots.push_back((ranks + count - 1 - host) / count);
  }
  const auto slots = std::reduce(hosts.slots.begin(), hosts.slots.end(), std::int64_t{0});
  if (slots < ranks) {
    throw bad_hosts(fmt::format("{} slots are too few for {} ranks", slots, ranks));
  }
  return hosts;
}

}  // namespace place
