// One job on all ranks, from the initial partition until rank 0 returns.
#include <cmath>
#include <deque>
#include <numeric>
#include <stdexcept>

#include "event_queue.hpp"
#include "halving.hpp"
#include "initial_partition.hpp"
#include "network.hpp"
#include "rank.hpp"
#include "replay.hpp"

namespace simulator {
namespace {

class Cluster {
 public:
  explicit Cluster(const Scenario& scenario)
      : scenario_(scenario),
        logs_(scenario.ranks),
        events_(scenario.ranks),
        network_(scenario, [this](Packet packet, double arrival) {
          std::visit([&](auto& sent) { deliver(std::move(sent), arrival); }, packet);
        }) {
    std::vector<double> speeds = network_.sites().speeds;
    for (const std::int64_t rank : scenario.slow_ranks) {
      speeds[rank] = network_.sites().speeds[rank] / scenario.slowdown;
    }
    const double unused_speed = scenario.data.holder < 0 ? 0 : speeds[scenario.data.holder];
    const double speed = std::reduce(speeds.begin(), speeds.end()) - unused_speed;
    const double serial_seconds = scenario.ideal_seconds * speed;
    ideal_seconds_ = scenario.recording
                         ? scenario.recording->costs->seconds(0, scenario.items) / speed
                         : scenario.ideal_seconds;
    workload_ = scenario.tree.empty() ? profile_workload(scenario, serial_seconds)
                                      : tree_workload(scenario.tree, serial_seconds);
    if (scenario.has_data()) input_ = std::make_unique<Input>(scenario);
    create_ranks(speeds);
  }

  Outcome run() {
    network_.run([this] {
      while (!ranks_.front().has_returned()) step();
    });
    Outcome outcome = ranks_.front().outcome();
    for (const Rank& rank : ranks_) outcome.records.push_back(rank.record());
    outcome.remote_messages = network_.remote_messages();
    outcome.message_hops = network_.message_hops();
    outcome.startup_seconds = startup_seconds_;
    outcome.ideal_seconds = ideal_seconds_;
    outcome.logs = logs_;
    if (workload_->sized) outcome.cost_profile = cost_profile();
    return outcome;
  }

 private:
  [[nodiscard]] std::vector<double> cost_profile() const {
    std::vector<double> profile;
    each_branch({0, scenario_.items}, report::profile_depth, [&](const Branch& branch) {
      const double ranges = (branch.to - branch.from) * report::profile_ranges;
      const double seconds = workload_->least_seconds(items_from(branch.first, branch.size));
      profile.insert(profile.end(), std::size_t(ranges), seconds / ranges);
    });
    return profile;
  }

  void create_ranks(const std::vector<double>& speeds) {
    std::vector<double> capacities(scenario_.ranks, 1);
    if (scenario_.data.holder >= 0) capacities[scenario_.data.holder] = 0;
    const std::vector<int> able = balancer::able_ranks(capacities);
    std::vector<InitialAssignment> assignments =
        initial_assignments(scenario_, *workload_, input_.get(), capacities);
    startup_seconds_ = assignments.front().seconds / speeds.front();
    const auto send = [this](auto sent, double time) {
      // SimGrid's times are good to a nanosecond.
      if (time < now_ - 1e-8)
        throw std::logic_error("a rank was left behind with a message to send");
      network_.send(std::move(sent), time);
    };
    const balancer::AddressOrder order(network_.sites().addresses);
    for (int rank = 0; rank < scenario_.ranks; ++rank) {
      const RankContext context{scenario_, *workload_,       input_.get(),
                                rank,      1 / speeds[rank], logs_[rank]};
      balancer::RankTopology topology(scenario_.plan.balance, order, network_.sites().links, rank);
      if (context.computes() && scenario_.workers() < scenario_.ranks) {
        topology.victims = balancer::VictimSelector::among(able, rank);
      }
      auto cache = input_ ? std::make_unique<BufferCache>(context, network_.sites().addresses, send)
                          : nullptr;
      ranks_.emplace_back(context, std::move(topology), std::move(cache), send)
          .start(std::move(assignments[rank].assignment),
                 assignments[rank].seconds * context.slowness);
      events_.set(rank, ranks_.back().due());
    }
  }

  void step() {
    const auto [time, rank] = events_.first();
    if (network_.flow_until(time)) return;
    if (std::isinf(time)) throw std::logic_error("all ranks wait, and the job has not ended");
    now_ = time;
    ranks_[rank].run_until(time);
    events_.set(rank, ranks_[rank].due());
  }

  template <class Sent>
  void deliver(Sent sent, double arrival) {
    const int to = sent.to;
    if constexpr (std::is_same_v<Sent, balancer::Message>) {
      ++logs_[to].received_messages;
      logs_[to].received_bytes += bytes_of(sent);
    }
    ranks_[to].expect(std::move(sent), arrival);
    events_.set(to, ranks_[to].due());
  }

  const Scenario& scenario_;
  std::vector<RankLog> logs_;
  EventQueue events_;
  Network network_;
  std::unique_ptr<Workload> workload_;
  std::unique_ptr<Input> input_;
  std::deque<Rank> ranks_;
  double startup_seconds_ = 0;
  double ideal_seconds_ = 0;
  double now_ = 0;
};

}  // namespace

Outcome simulate(const Scenario& scenario) { return Cluster(scenario).run(); }

}  // namespace simulator
