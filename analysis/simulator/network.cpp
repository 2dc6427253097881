#include "network.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include "command_line.hpp"

namespace simulator {
namespace {

namespace s4u = simgrid::s4u;
using balancer::Message;

std::uint64_t bytes_of(const Message& message) {
  constexpr std::uint64_t header_bytes = 32;
  constexpr std::uint64_t piece_bytes = 64;
  constexpr std::uint64_t record_bytes = 48;
  std::uint64_t bytes = header_bytes + message.records.size() * record_bytes +
                        message.spans.size() * (2 * sizeof(balancer::Cut) + sizeof(Counts));
  for (const balancer::Stretch& stretch : message.loan) {
    bytes += 2 * sizeof(balancer::Cut) + stretch.pieces.size() * piece_bytes;
  }
  return bytes;
}

std::unique_ptr<s4u::Engine> start_engine() {
  // The default model corrects for TCP across the internet, with 13 times the latency.
  std::array<std::string, 5> words{"rivno", "--log=root.fmt:%m%n", "--log=root.thresh:error",
                                   "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0"};
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  auto argc = static_cast<int>(words.size());
  return std::make_unique<s4u::Engine>(&argc, argv.data());
}

}  // namespace

struct Network::Flows {
  std::vector<s4u::CommPtr> comms;
  std::vector<Message> messages;
};

Network::Network(const NetworkPlan& plan, int ranks, Deliver deliver)
    : plan_(plan),
      deliver_(std::move(deliver)),
      engine_(start_engine()),
      sites_(make_platform(*engine_, plan, ranks)),
      flows_(std::make_unique<Flows>()) {}

Network::~Network() = default;

void Network::run(const std::function<void()>& body) {
  std::exception_ptr error;
  s4u::Actor::create("ranks", sites_.hosts.front(), [&] {
    try {
      body();
    } catch (const std::exception&) {
      error = std::current_exception();
    }
  });
  engine_->run();
  if (error) std::rethrow_exception(error);
}

void Network::send(Message message, double now) {
  const balancer::Address& from = sites_.addresses[message.from];
  if (!from.empty() && from.front() != sites_.addresses[message.to].front()) ++remote_messages_;

  const auto bytes = static_cast<double>(bytes_of(message));
  const s4u::Host* source = sites_.hosts[message.from];
  const s4u::Host* target = sites_.hosts[message.to];
  now += plan_.latency_seconds;
  if (source == target) return deliver_(std::move(message), now);
  std::vector<s4u::Link*> links;
  double latency = 0;
  source->route_to(target, links, &latency);
  if (links.empty() && latency == 0) {
    throw cli::UsageError("there is no route from '" + source->get_name() + "' to '" +
                          target->get_name() + "'");
  }
  if (bytes >= static_cast<double>(plan_.flow_bytes)) {
    leaving_.emplace(now, std::move(message));
    return;
  }
  double slowest = 0;
  for (const s4u::Link* link : links) slowest = std::max(slowest, bytes / link->get_bandwidth());
  deliver_(std::move(message), now + latency + slowest);
}

// SimGrid's clock stands still while nothing flows, since moving it costs as much as many events.
bool Network::flow_until(double until) {
  while (true) {
    const bool one_leaves = !leaving_.empty() && leaving_.begin()->first <= until;
    const double horizon = one_leaves ? leaving_.begin()->first : until;
    if (!flows_->comms.empty() && horizon > s4u::Engine::get_clock()) {
      const double timeout = std::isinf(horizon) ? -1 : horizon - s4u::Engine::get_clock();
      if (const auto done = s4u::Comm::wait_any_for(flows_->comms, timeout); done >= 0) {
        deliver_(std::move(flows_->messages[done]), s4u::Engine::get_clock());
        flows_->comms.erase(flows_->comms.begin() + done);
        flows_->messages.erase(flows_->messages.begin() + done);
        return true;
      }
    }
    if (!one_leaves) return false;
    if (flows_->comms.empty()) s4u::this_actor::sleep_until(horizon);
    start_flow(std::move(leaving_.extract(leaving_.begin()).mapped()));
  }
}

void Network::start_flow(Message message) {
  flows_->comms.push_back(s4u::Comm::sendto_async(sites_.hosts[message.from],
                                                  sites_.hosts[message.to], bytes_of(message)));
  flows_->messages.push_back(std::move(message));
}

}  // namespace simulator
