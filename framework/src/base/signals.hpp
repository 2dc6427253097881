// The signals that ask for a checkpoint and an end: SIGTERM, SIGINT and SIGUSR1.
#pragma once

namespace rivno::detail {

/// Handles them for as long as any such object lives, and then puts the old handlers back.
class SignalWatch {
 public:
  SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  [[nodiscard]] static bool has_heard();
};

/// For a thread that writes files, which a signal would interrupt.
void block_signals_here();

}  // namespace rivno::detail
