#include "simgrid_calls.hpp"

#include <simgrid/version.h>

#include <algorithm>
#include <simgrid/Exception.hpp>
#include <simgrid/s4u.hpp>
#include <string>

namespace simulator {
namespace {

namespace s4u = simgrid::s4u;

constexpr auto duplex = s4u::Link::SharingPolicy::SPLITDUPLEX;
constexpr double host_flops = 1e9;

std::string host_name(std::size_t number) { return "rank-" + std::to_string(number); }

}  // namespace

#if SIMGRID_VERSION_MAJOR >= 4

namespace {

s4u::NetZone& root_zone() { return *s4u::Engine::get_instance()->get_netzone_root(); }

std::vector<s4u::Host*> fill_with_hosts(s4u::NetZone* network) {
  std::vector<s4u::Host*> hosts;
  network->set_host_cb([&](s4u::NetZone* zone, const auto& /*place*/, unsigned long number) {
    return hosts.emplace_back(zone->add_host(host_name(number), host_flops));
  });
  network->seal();
  return hosts;
}

}  // namespace

std::vector<s4u::Host*> make_lone_host() {
  return {root_zone().add_host(host_name(0), host_flops)};
}

std::vector<s4u::Host*> make_torus(const std::vector<unsigned long>& sides, UniformLinks links) {
  return fill_with_hosts(root_zone().add_netzone_torus("torus", sides, links.bytes_a_second,
                                                       links.latency_seconds, duplex));
}

std::vector<s4u::Host*> make_fat_tree(const std::vector<unsigned>& down,
                                      const std::vector<unsigned>& up, UniformLinks links) {
  const auto height = static_cast<unsigned>(down.size());
  return fill_with_hosts(
      root_zone().add_netzone_fatTree("fat-tree", height, down, up, std::vector(height, 1U),
                                      links.bytes_a_second, links.latency_seconds, duplex));
}

void start_actor(s4u::Host& host, const std::function<void()>& body) {
#if SIMGRID_VERSION >= 40100
  host.add_actor("ranks", body);
#else
  s4u::Engine::get_instance()->add_actor("ranks", &host, body);
#endif
}

std::optional<std::size_t> wait_for_any(const std::vector<s4u::CommPtr>& comms, double seconds) {
  s4u::ActivitySet pending({comms.begin(), comms.end()});
  try {
    const s4u::ActivityPtr done = pending.wait_any_for(seconds);
    return std::find(comms.begin(), comms.end(), done) - comms.begin();
  } catch (const simgrid::TimeoutException&) {
    return std::nullopt;
  }
}

#else

namespace {

s4u::ClusterCallbacks adding_to(std::vector<s4u::Host*>& hosts) {
  using simgrid::kernel::routing::NetPoint;
  return s4u::ClusterCallbacks(
      [&](s4u::NetZone* zone, const std::vector<unsigned long>& /*place*/, unsigned long number) {
        hosts.push_back(zone->create_host(host_name(number), host_flops)->seal());
        return std::pair<NetPoint*, NetPoint*>{hosts.back()->get_netpoint(), nullptr};
      });
}

}  // namespace

std::vector<s4u::Host*> make_lone_host() {
  s4u::NetZone* const zone = s4u::create_full_zone("fat-tree");
  s4u::Host* const host = zone->create_host(host_name(0), host_flops)->seal();
  zone->seal();
  return {host};
}

std::vector<s4u::Host*> make_torus(const std::vector<unsigned long>& sides, UniformLinks links) {
  std::vector<s4u::Host*> hosts;
  s4u::create_torus_zone("torus", nullptr, sides, adding_to(hosts), links.bytes_a_second,
                         links.latency_seconds, duplex)
      ->seal();
  return hosts;
}

std::vector<s4u::Host*> make_fat_tree(const std::vector<unsigned>& down,
                                      const std::vector<unsigned>& up, UniformLinks links) {
  std::vector<s4u::Host*> hosts;
  const auto height = static_cast<unsigned>(down.size());
  s4u::create_fatTree_zone("fat-tree", nullptr, {height, down, up, std::vector(height, 1U)},
                           adding_to(hosts), links.bytes_a_second, links.latency_seconds, duplex)
      ->seal();
  return hosts;
}

void start_actor(s4u::Host& host, const std::function<void()>& body) {
  s4u::Actor::create("ranks", &host, body);
}

std::optional<std::size_t> wait_for_any(const std::vector<s4u::CommPtr>& comms, double seconds) {
  const auto done = s4u::Comm::wait_any_for(comms, seconds);
  if (done < 0) return std::nullopt;
  return done;
}

#endif

}  // namespace simulator
