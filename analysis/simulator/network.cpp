#include "network.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include "command_line.hpp"
#include "simgrid_calls.hpp"

namespace simulator {
namespace {

namespace s4u = simgrid::s4u;
using balancer::Message;

bool is_data(const Packet& packet) {
  const DataMessage* const message = std::get_if<DataMessage>(&packet);
  return message != nullptr && message->kind == DataMessage::Kind::data;
}

std::unique_ptr<s4u::Engine> start_engine(bool has_data) {
  // The default model corrects for TCP across the internet, with 13 times the latency.
  std::vector<std::string> words{"rivno", "--log=root.fmt:%m%n", "--log=root.thresh:error",
                                 "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0"};
  // SimGrid would leave a connection idle for its latency between one transfer and the next, so
  // the latency is added afterwards.
  if (has_data) words.emplace_back("--cfg=network/latency-factor:0");
#ifdef __SANITIZE_ADDRESS__
  // The sanitizer cannot follow SimGrid's own switching of stacks.
  words.emplace_back("--cfg=contexts/factory:thread");
#endif
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  auto argc = static_cast<int>(words.size());
  return std::make_unique<s4u::Engine>(&argc, argv.data());
}

}  // namespace

std::uint64_t bytes_of(const Message& message) {
  constexpr std::uint64_t header_bytes = 32;
  constexpr std::uint64_t piece_bytes = 64;
  std::uint64_t bytes =
      header_bytes + message.partials.size() * (2 * sizeof(balancer::Cut) + sizeof(Counts));
  for (const balancer::WorkRange& range : message.loan) {
    bytes += 2 * sizeof(balancer::Cut) + range.pieces.size() * piece_bytes;
  }
  return bytes;
}

struct Network::Flows {
  std::vector<s4u::CommPtr> comms;
  std::vector<Flow> moving;
  /// For each pair of ranks with data on its way, what is to follow.
  std::map<std::pair<int, int>, std::deque<Flow>> queued;
};

Network::Network(const Scenario& scenario, Deliver deliver)
    : plan_(scenario.network),
      has_data_(scenario.has_data()),
      deliver_(std::move(deliver)),
      engine_(start_engine(has_data_)),
      sites_(make_platform(*engine_, plan_, scenario.ranks)),
      flows_(std::make_unique<Flows>()) {}

Network::~Network() = default;

void Network::run(const std::function<void()>& body) {
  std::exception_ptr error;
  start_actor(*sites_.hosts.front(), [&] {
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
  Flow flow{{}, message.from, message.to, bytes_of(message)};
  flow.packet = std::move(message);
  carry(std::move(flow), now);
}

void Network::send(const DataMessage& message, double now) {
  constexpr std::uint64_t request_bytes = 72;
  carry({message, message.from, message.to, is_data(message) ? message.bytes : request_bytes}, now);
}

Network::Route Network::route(int from, int to) const {
  if (!sites_.subtree_ranks.empty()) {
    const auto parts = [&](int ranks) { return from / ranks != to / ranks; };
    const auto links = std::size_t(2 * (1 + std::ranges::count_if(sites_.subtree_ranks, parts)));
    return {links, double(links) * plan_.link_latency_seconds, plan_.link_bytes_a_second};
  }
  const s4u::Host* source = sites_.hosts[from];
  const s4u::Host* target = sites_.hosts[to];
  std::vector<s4u::Link*> links;
  Route found;
  source->route_to(target, links, &found.latency_seconds);
  if (links.empty() && found.latency_seconds == 0) {
    throw cli::UsageError("there is no route from '" + source->get_name() + "' to '" +
                          target->get_name() + "'");
  }
  found.links = links.size();
  for (const s4u::Link* link : links)
    found.bytes_a_second = std::min(found.bytes_a_second, link->get_bandwidth());
  return found;
}

void Network::carry(Flow flow, double now) {
  const auto bytes = static_cast<double>(flow.bytes);
  const bool has_links = sites_.hosts.size() == sites_.speeds.size();
  now += plan_.latency_seconds;
  if (flow.from == flow.to || (has_links && sites_.hosts[flow.from] == sites_.hosts[flow.to]))
    return arrive(std::move(flow), now);
  const Route way = route(flow.from, flow.to);
  if (std::holds_alternative<Message>(flow.packet)) message_hops_ += way.links;
  if (has_links && (is_data(flow.packet) || bytes >= static_cast<double>(plan_.flow_bytes))) {
    if (has_data_) flow.trailing_seconds = way.latency_seconds;
    leaving_.emplace(now, std::move(flow));
    return;
  }
  arrive(std::move(flow), now + way.latency_seconds + bytes / way.bytes_a_second);
}

// SimGrid's clock stands still while nothing flows, since moving it costs as much as many events.
bool Network::flow_until(double until) {
  while (true) {
    const bool one_leaves = !leaving_.empty() && leaving_.begin()->first <= until;
    const double horizon = one_leaves ? leaving_.begin()->first : until;
    if (!flows_->comms.empty() && horizon > s4u::Engine::get_clock()) {
      const double timeout = std::isinf(horizon) ? -1 : horizon - s4u::Engine::get_clock();
      if (const auto done = wait_for_any(flows_->comms, timeout)) {
        Flow flow = std::move(flows_->moving[*done]);
        flows_->comms.erase(flows_->comms.begin() + std::ptrdiff_t(*done));
        flows_->moving.erase(flows_->moving.begin() + std::ptrdiff_t(*done));
        end_flow(std::move(flow));
        return true;
      }
    }
    if (!one_leaves) return false;
    if (flows_->comms.empty()) s4u::this_actor::sleep_until(horizon);
    set_off(std::move(leaving_.extract(leaving_.begin()).mapped()));
  }
}

void Network::set_off(Flow flow) {
  if (is_data(flow.packet)) {
    const auto [queue, is_free] = flows_->queued.try_emplace({flow.from, flow.to});
    if (!is_free) return queue->second.push_back(std::move(flow));
  }
  start_flow(std::move(flow));
}

void Network::start_flow(Flow flow) {
  flows_->comms.push_back(
      s4u::Comm::sendto_async(sites_.hosts[flow.from], sites_.hosts[flow.to], flow.bytes));
  flows_->moving.push_back(std::move(flow));
}

void Network::end_flow(Flow flow) {
  if (is_data(flow.packet)) {
    const auto queue = flows_->queued.find({flow.from, flow.to});
    if (queue->second.empty()) {
      flows_->queued.erase(queue);
    } else {
      start_flow(std::move(queue->second.front()));
      queue->second.pop_front();
    }
  }
  arrive(std::move(flow), s4u::Engine::get_clock());
}

void Network::arrive(Flow flow, double now) {
  if (is_data(flow.packet))
    deliver_(DataMessage{DataMessage::Kind::sent, flow.from, flow.from}, now);
  deliver_(std::move(flow.packet), now + flow.trailing_seconds);
}

}  // namespace simulator
