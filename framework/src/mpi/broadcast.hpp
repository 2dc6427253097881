// Values that rank 0 alone can make at start-up, or its reason for failing, on every rank.
#pragma once

#include <exception>
#include <rivno/detail/archive.hpp>
#include <rivno/error.hpp>
#include <string>

#include "communicator.hpp"

namespace rivno::detail {

/// Collective. Rank 0 calls `make`, which sets `values`. If it throws, all ranks throw Error.
template <class Make, class... Values>
void make_and_broadcast(const Communicator& comm, const Make& make, Values&... values) {
  std::string error;
  Bytes bytes;
  if (comm.rank() == 0) {
    try {
      make();
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
    Writer{bytes}(error, values...);
  }
  comm.broadcast(bytes);
  Reader{bytes}(error, values...);
  if (!error.empty()) throw Error(error);
}

}  // namespace rivno::detail
