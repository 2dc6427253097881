// Running a program so that its launcher hardly sees the difference.
#pragma once

#include <string>
#include <vector>

namespace tracer {

/// Replaces this process with the program. Throws `cli::UsageError` if it cannot.
[[noreturn]] void exec_program(std::vector<std::string> program);

/// Runs it as a child, to which signals are passed on. Returns its status as `waitpid` has it.
int run_as_child(const std::vector<std::string>& program);

/// Ends this process with the same status, or by the same signal.
[[noreturn]] void exit_with_status(int status);

}  // namespace tracer
