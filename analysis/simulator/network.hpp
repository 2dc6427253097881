// Carries messages between ranks, over SimGrid's routes.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <variant>

#include "balancer/protocol/message.hpp"
#include "data_message.hpp"
#include "platform.hpp"

namespace simulator {

using Packet = std::variant<balancer::Message, DataMessage>;

/// What it would be on the wire.
std::uint64_t bytes_of(const balancer::Message& message);

/// A short message takes its route's latency, and its length over the narrowest link. A long one is
/// a SimGrid flow, which shares links with the others; that is far slower to simulate. Data is
/// always a flow, and that from one rank to another goes in order, as over one connection.
class Network {
 public:
  using Deliver = std::function<void(Packet packet, double arrival)>;

  Network(const Scenario& scenario, Deliver deliver);
  ~Network();

  [[nodiscard]] const Sites& sites() const { return sites_; }
  /// Those between ranks that differ at the widest level of their addresses.
  [[nodiscard]] std::uint64_t remote_messages() const { return remote_messages_; }
  [[nodiscard]] std::uint64_t message_hops() const { return message_hops_; }

  /// Runs `body` as a SimGrid actor, which is the only place for `send` and `flow_until`.
  void run(const std::function<void()>& body);

  /// A short message is delivered at once, with the time at which it will arrive.
  void send(balancer::Message message, double now);
  void send(const DataMessage& message, double now);

  /// Moves the flows on to `until`, or to the end of one, which it delivers and returns true for.
  bool flow_until(double until);

 private:
  struct Flows;

  struct Flow {
    Packet packet;
    int from = 0;
    int to = 0;
    std::uint64_t bytes = 0;
    /// What it takes to arrive, once SimGrid is done with it.
    double trailing_seconds = 0;
  };

  struct Route {
    std::size_t links = 0;
    double latency_seconds = 0;
    /// Of its narrowest link.
    double bytes_a_second = std::numeric_limits<double>::infinity();
  };

  /// Between two hosts.
  [[nodiscard]] Route route(int from, int to) const;
  void carry(Flow flow, double now);
  void set_off(Flow flow);
  void start_flow(Flow flow);
  void end_flow(Flow flow);
  void arrive(Flow flow, double now);

  NetworkPlan plan_;
  bool has_data_;
  Deliver deliver_;
  std::unique_ptr<simgrid::s4u::Engine> engine_;
  Sites sites_;
  /// By the time at which each leaves.
  std::multimap<double, Flow> leaving_;
  std::unique_ptr<Flows> flows_;
  std::uint64_t remote_messages_ = 0;
  std::uint64_t message_hops_ = 0;
};

}  // namespace simulator
