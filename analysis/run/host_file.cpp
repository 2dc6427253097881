#include "host_file.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <iostream>
#include <utility>

#include "command_line.hpp"

namespace run {

HostFile::HostFile(std::string path)
    : path_(std::move(path)),
      is_followed_(std::filesystem::is_regular_file(path_)),
      hosts_(cli::read_host_file(path_)),
      latest_{hosts_, ""} {}

bool HostFile::look(double now) {
  if (!is_followed_ || now < next_look_) return false;
  next_look_ = now + 0.4;
  Reading reading;
  try {
    reading.hosts = cli::read_host_file(path_);
  } catch (const cli::UsageError& error) {
    reading.error = error.what();
  }
  if (reading != latest_) changed_at_ = now;
  latest_ = std::move(reading);
  if (!changed_at_ || now - *changed_at_ < 1) return false;
  changed_at_.reset();
  if (latest_.error.empty()) return std::exchange(hosts_, latest_.hosts) != latest_.hosts;
  std::cerr << fmt::format("rivno: warning: {}; the job keeps its hosts\n", latest_.error);
  return false;
}

}  // namespace run
