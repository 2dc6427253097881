// Starting a program that keeps this process's descriptors, and does not outlive it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace cli {

/// Replaces this process with the program. Throws `UsageError` if it cannot.
[[noreturn]] void exec_program(std::vector<std::string> program);

/// Starts it as a child, which first calls `prepare`, and gets `last_signal` if this thread ends.
/// Throws `UsageError` if it cannot be run.
pid_t start_child(const std::vector<std::string>& program, int last_signal,
                  const std::function<void()>& prepare);

/// Runs it as a child, to which signals are passed on. Returns its status as `waitpid` has it.
int run_as_child(const std::vector<std::string>& program);

/// Ends this process with the same status, or by the same signal.
[[noreturn]] void exit_with_status(int status);

}  // namespace cli
