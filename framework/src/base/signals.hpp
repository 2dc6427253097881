// The signals that ask for a checkpoint and an end: SIGTERM, SIGINT and SIGUSR1.
#pragma once

namespace rivno::detail {

/// Handles them for as long as any such object lives, and then puts the old handlers back.
/// A forked child starts with the old ones.
class SignalHandlers {
 public:
  SignalHandlers();
  SignalHandlers(const SignalHandlers&) = delete;
  SignalHandlers& operator=(const SignalHandlers&) = delete;
  ~SignalHandlers();

  [[nodiscard]] static bool was_signalled();
};

/// For a thread that writes files, which a signal would interrupt.
void block_signals_here();

}  // namespace rivno::detail
