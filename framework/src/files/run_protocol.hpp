// What `rivno run` and the library agree on. Each rank runs under a monitor process, and writes it
// lines that have a word and a number. A monitor ignores words that it does not know.
#pragma once

#include <string_view>

namespace rivno::detail {

namespace run_variable {
/// A folder that all hosts see, and that lasts across the starts of one job.
inline constexpr const char* state = "RIVNO_RUN_STATE";
/// A random number, which is the same for all of those starts.
inline constexpr const char* job = "RIVNO_RUN_JOB";
/// The number of this start, from 1.
inline constexpr const char* start = "RIVNO_RUN_START";
/// The abstract name of the monitor's Unix socket.
inline constexpr const char* monitor = "RIVNO_RUN_MONITOR";
}  // namespace run_variable

/// A file in the state folder whose name starts with one of these shows progress by growing.
inline constexpr std::string_view progress_file = "progress";
inline constexpr std::string_view item_deaths_file = "items-deaths";

namespace rank_note {
/// The process is alive. It comes four times a second.
inline constexpr std::string_view beat = "beat";
/// It is inside MPI_Init if the number is 1, and has left it if it is 0.
inline constexpr std::string_view starts_mpi = "starts-mpi";
/// It has a Runtime, with a checkpoint if the number is 1.
inline constexpr std::string_view ready = "ready";
/// It has left that Runtime.
inline constexpr std::string_view left = "left";
/// The checkpoint is up to date, and has gained finished work if the number is 1.
inline constexpr std::string_view saved = "saved";
/// It has had that signal, and will save its work.
inline constexpr std::string_view signalled = "signalled";
/// It is about to end with that status, whatever a script around it returns.
inline constexpr std::string_view suspended = "suspended";
/// It is about to end by an exception that nothing has caught.
inline constexpr std::string_view threw = "threw";
/// It is exiting, and has finalised MPI if the number is 1.
inline constexpr std::string_view exits = "exits";
/// Rivno ends the whole job with that status, and has said why. The rank waits to be killed.
inline constexpr std::string_view aborts = "aborts";
/// The same for the program's own call of MPI_Abort.
inline constexpr std::string_view calls_abort = "calls-abort";
/// MPI has failed to start or to reach another rank, which counts as a death.
inline constexpr std::string_view mpi_failed = "mpi-failed";
}  // namespace rank_note

}  // namespace rivno::detail
