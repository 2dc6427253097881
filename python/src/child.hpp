// A child process that cannot outlive this one, and nor can the processes that it starts.
#pragma once

#include <sys/types.h>

#include <boost/core/noncopyable.hpp>
#include <span>
#include <string>
#include <vector>

#include "cli/system.hpp"

namespace rivno::python {

struct Command {
  std::vector<std::string> arguments;
  /// Each is NAME=VALUE.
  std::vector<std::string> environment;
};

class Child : boost::noncopyable {
 public:
  /// The child gets `descriptors` as its 3, 4 and so on, and must keep the one after them open.
  /// It has a process group of its own, so a terminal's Ctrl-C reaches only this process.
  Child(const Command& command, std::span<const int> descriptors);
  ~Child();

  [[nodiscard]] bool has_ended() const;
  /// Kills its whole group, and says how the child ended, such as "exited with status 3".
  std::string end();

 private:
  pid_t id_ = 0;
  /// The writing end of a pipe. When it closes, the kernel kills the child's group.
  cli::Descriptor tether_;
};

}  // namespace rivno::python
