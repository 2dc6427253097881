// The calls to SimGrid that differ between its versions 3 and 4.
#pragma once

#include <simgrid/forward.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace simulator {

/// Of a generated network, whose links are all alike and carry both ways at once.
struct UniformLinks {
  double bytes_a_second = 0;
  double latency_seconds = 0;
};

// Each of these three makes the whole platform, and gives its hosts.
std::vector<simgrid::s4u::Host*> make_lone_host();
std::vector<simgrid::s4u::Host*> make_torus(const std::vector<unsigned long>& sides,
                                            UniformLinks links);
/// `down` and `up` count the ports at each level, from the hosts' upwards.
std::vector<simgrid::s4u::Host*> make_fat_tree(const std::vector<unsigned>& down,
                                               const std::vector<unsigned>& up, UniformLinks links);

void start_actor(simgrid::s4u::Host& host, const std::function<void()>& body);

/// The place of the first to end, if one does in time. With negative `seconds` there is no limit.
std::optional<std::size_t> wait_for_any(const std::vector<simgrid::s4u::CommPtr>& comms,
                                        double seconds);

}  // namespace simulator
