// Runs one shell command at a time, and ends every process that it leaves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "system.hpp"

namespace farm {

struct Output {
  std::string kept;
  /// The size of all the output, including what was not kept.
  std::uint64_t bytes = 0;
};

struct Attempt {
  /// As a shell gives it: 128 + N after signal N.
  int status = 0;
  bool timed_out = false;
  double seconds = 0;
  Output out;
  Output err;

  [[nodiscard]] bool succeeded() const { return status == 0; }
};

/// It takes over the process's signals and children, so a process has one, and no other child.
class Supervisor {
 public:
  /// `rank_socket` becomes readable during a command only if the rank has ended.
  explicit Supervisor(int rank_socket);

  /// Gives nothing if the socket or a signal to this process cut the command short.
  std::optional<Attempt> run(const std::string& shell, const std::string& command,
                             double timeout_seconds, std::size_t max_output_bytes);

 private:
  [[nodiscard]] bool is_stopped_within(int milliseconds) const;
  void collect(const Descriptor& reader, Output& output, std::size_t max_bytes);

  int rank_socket_;
  Descriptor dev_null_;
  /// As large as a pipe can grow, so that one read empties it.
  std::vector<char> buffer_ = std::vector<char>(1 << 20);
};

}  // namespace farm
