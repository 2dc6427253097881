// Turns signals into bytes in a pipe, so that one poll waits for signals and descriptors alike.
#pragma once

#include <csignal>
#include <vector>

#include "system.hpp"

namespace cli {

class SignalPipe {
 public:
  /// A signal may go to only one pipe in a process. Its old action returns with the destructor.
  explicit SignalPipe(std::vector<int> signals);
  SignalPipe(const SignalPipe&) = delete;
  SignalPipe& operator=(const SignalPipe&) = delete;
  ~SignalPipe();

  /// Ready from the arrival of a signal until the next `clear`.
  [[nodiscard]] pollfd event() const { return readable(pipe_.reader.get()); }

  /// Tells whether a signal had arrived.
  bool clear();

 private:
  std::vector<int> signals_;
  std::vector<struct sigaction> old_actions_;
  Pipe pipe_{O_NONBLOCK};
};

}  // namespace cli
