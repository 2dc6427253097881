// The signals that ask for a checkpoint and an end: SIGTERM, SIGINT and SIGUSR1.
#pragma once

namespace rivno::detail {

/// Handles them for as long as any such object lives, and then puts the old handlers back.
/// A forked child starts with the old ones.
class SignalHandlers {
 public:
  /// `unhandled` leaves alone those that the program handles or ignores.
  enum class Scope : bool { all, unhandled };

  explicit SignalHandlers(Scope scope = Scope::all);
  SignalHandlers(const SignalHandlers&) = delete;
  SignalHandlers& operator=(const SignalHandlers&) = delete;
  ~SignalHandlers();

  /// It is one of the three.
  [[nodiscard]] static bool is_handled(int signal);
  /// 0 where none has come.
  [[nodiscard]] static int last_signal();
  [[nodiscard]] static bool was_signalled() { return last_signal() != 0; }
};

/// For a thread that writes files, which a signal would interrupt.
void block_signals_here();

}  // namespace rivno::detail
