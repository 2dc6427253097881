// A rank's line to its monitor under `rivno run`. Without one, nothing is told.
#pragma once

#include <mpi.h>

#include <boost/core/noncopyable.hpp>
#include <string_view>

#include "files/run_protocol.hpp"

namespace rivno::detail {

/// From then on a thread shows that the process is alive, and kills it once the monitor has gone.
void link_to_monitor();

[[nodiscard]] bool is_monitored();

/// `note` is one of `rank_note`. Safe for all threads.
void tell_monitor(std::string_view note, int number = 0);

/// Takes the place of MPI_Abort, after which a launcher would leave no process to say what
/// happened. It returns only where there is no monitor.
void abort_through_monitor(std::string_view note, int status);

/// MPI's own handling of a fatal error may call `exit`, which would pass for the program's. These
/// two tell the monitor instead, so that a fault of the network leads to a restart.
class StartingMpi : boost::noncopyable {
 public:
  StartingMpi();
  ~StartingMpi();
};
/// In place of MPI_ERRORS_ARE_FATAL. It also replaces that on MPI_COMM_WORLD.
MPI_Errhandler fatal_error_handler();

}  // namespace rivno::detail
