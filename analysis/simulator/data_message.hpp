// What ranks say to one another about data, outside the balancer's protocol.
#pragma once

#include <cstdint>

#include "balancer/policy/transfer_scheduler.hpp"

namespace simulator {

struct DataMessage {
  enum class Kind : std::uint8_t {
    fetch,  ///< "Send `bytes` for my `buffer`."
    data,   ///< Those bytes.
    sent,   ///< From the network to their sender, when the last of them has left.
  };
  Kind kind = Kind::fetch;
  int from = 0;
  int to = 0;
  rivno::detail::BufferId buffer = 0;
  std::uint64_t bytes = 0;
};

}  // namespace simulator
