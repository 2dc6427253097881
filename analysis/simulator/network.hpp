// Carries messages between ranks, over SimGrid's routes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <rivno/balancer/message.hpp>

#include "platform.hpp"

namespace simulator {

/// A short message takes its route's latency, and its length over the narrowest link. A long one is
/// a SimGrid flow, which shares links with the others; that is far slower to simulate.
class Network {
 public:
  using Deliver = std::function<void(balancer::Message message, double arrival)>;

  Network(const NetworkPlan& plan, int ranks, Deliver deliver);
  ~Network();

  [[nodiscard]] const Sites& sites() const { return sites_; }
  /// Those between ranks that differ at the widest level of their addresses.
  [[nodiscard]] std::uint64_t remote_messages() const { return remote_messages_; }

  /// Runs `body` as a SimGrid actor, which is the only place for `send` and `flow_until`.
  void run(const std::function<void()>& body);

  /// A short message is delivered at once, with the time at which it will arrive.
  void send(balancer::Message message, double now);

  /// Moves the flows on to `until`, or to the end of one, which it delivers and returns true for.
  bool flow_until(double until);

 private:
  struct Flows;

  void start_flow(balancer::Message message);

  NetworkPlan plan_;
  Deliver deliver_;
  std::unique_ptr<simgrid::s4u::Engine> engine_;
  Sites sites_;
  /// By the time at which each leaves.
  std::multimap<double, balancer::Message> leaving_;
  std::unique_ptr<Flows> flows_;
  std::uint64_t remote_messages_ = 0;
};

}  // namespace simulator
