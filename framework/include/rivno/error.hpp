// The exception by which a run fails.
#pragma once

#include <stdexcept>

namespace rivno {

/// Thrown on every rank, with the same text.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace rivno
