#include "flush.hpp"

#include <chrono>
#include <cstdio>
#include <future>
#include <iostream>
#include <thread>

// Null unless the program has gfortran's library, which flushes its files only later in `exit`.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void _gfortran_flush_i4(const int* unit);

namespace rivno::detail {
namespace {

void flush_c_and_cxx() {
  std::cout.flush();
  std::clog.flush();
  std::fflush(nullptr);
}

void flush_gfortran() {
  if (_gfortran_flush_i4 != nullptr) _gfortran_flush_i4(nullptr);
}

}  // namespace

void flush_output(double seconds_for_gfortran) {
  run_for_at_most(5, flush_c_and_cxx);
  // An operator that stopped in the middle of a WRITE holds a lock that this needs.
  if (_gfortran_flush_i4 != nullptr) run_for_at_most(seconds_for_gfortran, flush_gfortran);
}

void flush_streams() {
  flush_c_and_cxx();
  flush_gfortran();
}

void try_flush_stdout() {
  if (ftrylockfile(stdout) != 0) return;
  std::fflush(stdout);
  funlockfile(stdout);
}

void run_for_at_most(double seconds, const std::function<void()>& step) try {
  std::packaged_task<void()> task(step);
  const std::future<void> done = task.get_future();
  std::thread(std::move(task)).detach();
  done.wait_for(std::chrono::duration<double>(seconds));
} catch (const std::exception&) {
  // There is no room for a thread.
  step();
}

}  // namespace rivno::detail
