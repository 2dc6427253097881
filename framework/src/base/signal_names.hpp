// Signals as messages name them.
#pragma once

#include <array>
#include <csignal>
#include <utility>

#include "fixed_text.hpp"

namespace rivno::detail {

/// Such as "signal 11 (SIGSEGV)". Unlike `strsignal`, it is safe in a signal handler.
inline FixedText name_of_signal(int number) {
  static constexpr auto names = std::to_array<std::pair<int, const char*>>({{SIGABRT, "ABRT"},
                                                                            {SIGALRM, "ALRM"},
                                                                            {SIGBUS, "BUS"},
                                                                            {SIGFPE, "FPE"},
                                                                            {SIGHUP, "HUP"},
                                                                            {SIGILL, "ILL"},
                                                                            {SIGINT, "INT"},
                                                                            {SIGKILL, "KILL"},
                                                                            {SIGPIPE, "PIPE"},
                                                                            {SIGQUIT, "QUIT"},
                                                                            {SIGSEGV, "SEGV"},
                                                                            {SIGSYS, "SYS"},
                                                                            {SIGTERM, "TERM"},
                                                                            {SIGTRAP, "TRAP"},
                                                                            {SIGUSR1, "USR1"},
                                                                            {SIGUSR2, "USR2"},
                                                                            {SIGXCPU, "XCPU"},
                                                                            {SIGXFSZ, "XFSZ"}});
  FixedText text;
  text.add("signal {}", number);
  for (const auto& [known, name] : names) {
    if (known == number) text.add(" (SIG{})", name);
  }
  return text;
}

}  // namespace rivno::detail
