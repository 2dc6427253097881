// What a pool's messages are about. Each starts with one of these.
#pragma once

#include <cstdint>

namespace rivno::python {

enum class Topic : std::uint8_t {
  // From rank 0 to all.
  start,
  blob,
  drop_blob,
  map,
  cancel_map,
  interrupt,
  close,
  all_closed,
  // From rank 0 to one.
  call,
  // To rank 0.
  reply,
  closed,
};

}  // namespace rivno::python
