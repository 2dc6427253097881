#include "uncaught.hpp"

#include <fmt/format.h>
#include <sysexits.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <rivno/error.hpp>
#include <thread>

#include "abort.hpp"
#include "base/flush.hpp"
#include "exit_guard.hpp"
#include "failure.hpp"
#include "launcher.hpp"
#include "monitor_link.hpp"
#include "session.hpp"

namespace rivno::detail {
namespace {

std::terminate_handler standard_handler = nullptr;
pid_t own_process = 0;
std::atomic<bool> is_root_rank = false;
std::atomic<bool> saves_checkpoint = false;
std::atomic<bool> is_ending = false;

// Rank 0 prints at once. Another rank does only if it turns out that no lower one has the Error.
[[noreturn]] void end_with(std::string message, int status) {
  is_ending = true;
  tell_monitor(rank_note::threw);
  allow_exit();
  flush_output();
  const auto print = [&] { std::cerr << fmt::format("rivno: {}\n", message); };
  const bool has_others = getpid() == own_process && is_mpi_running();
  if (is_root_rank || !has_others) print();
  if (!has_others) std::_Exit(status);

  const double wait_seconds = is_root_rank ? 5 : 10 + 0.5 * std::min(rank_in_world(), 40);
  std::thread fallback([=, unsaid = is_root_rank ? "" : message] {
    std::this_thread::sleep_for(std::chrono::duration<double>(wait_seconds));
    abort_job(status, unsaid);
  });
  if (!is_outside_calls()) fallback.join();
  const int rank = rank_in_world();
  MpiSession::finalize_now();
  if (!is_root_rank && MpiSession::first_failed_rank().value_or(rank) == rank) print();
  flush_output();
  std::_Exit(status);
}

[[noreturn]] void on_terminate() {
  try {
    if (std::current_exception()) throw;
  } catch (const Error& error) {
    const bool can_resume = saves_checkpoint && error.what() == stopped_by(Stop::time_limit).text;
    if (can_resume) end_with(fmt::format("{}; add --resume to go on", error.what()), EX_TEMPFAIL);
    end_with(error.what(), EXIT_FAILURE);
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is the standard handler's to report.
  }
  // Inside an operator it is a crash like any other.
  if (std::current_exception() && is_outside_calls()) tell_monitor(rank_note::threw);
  flush_output();
  standard_handler();
  std::abort();
}

}  // namespace

void handle_uncaught_errors() {
  own_process = getpid();
  is_root_rank = is_first_of_launcher();
  // A null handler stands for the standard one.
  const std::terminate_handler current = std::set_terminate(nullptr);
  standard_handler = std::get_terminate();
  std::set_terminate(current == standard_handler ? on_terminate : current);
}

void describe_runtime(bool is_root, bool has_checkpoint) {
  is_root_rank = is_root;
  saves_checkpoint = has_checkpoint;
}

bool has_uncaught_error() { return is_ending; }

}  // namespace rivno::detail
