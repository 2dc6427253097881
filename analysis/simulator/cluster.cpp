// One job on all ranks, from the first deal until rank 0 returns.
#include <cmath>
#include <deque>
#include <numeric>
#include <rivno/balancer/presplit.hpp>
#include <stdexcept>

#include "agenda.hpp"
#include "network.hpp"
#include "rank.hpp"

namespace simulator {
namespace {

class Cluster {
 public:
  explicit Cluster(const Scenario& scenario)
      : scenario_(scenario),
        agenda_(scenario.ranks),
        network_(scenario.network, scenario.ranks,
                 [this](balancer::Message message, double arrival) {
                   deliver(std::move(message), arrival);
                 }) {
    std::vector<double> speeds = network_.sites().speeds;
    for (const std::int64_t rank : scenario.slow_ranks) {
      speeds[rank] = network_.sites().speeds[rank] / scenario.slowdown;
    }
    const double serial_seconds =
        scenario.ideal_seconds * std::reduce(speeds.begin(), speeds.end());
    workload_ = scenario.tree.empty() ? profile_workload(scenario, serial_seconds)
                                      : tree_workload(scenario.tree, serial_seconds);
    seat_ranks(speeds);
  }

  Outcome run() {
    network_.run([this] {
      while (!ranks_.front().has_returned()) step();
    });
    Outcome outcome = ranks_.front().outcome();
    outcome.remote_messages = network_.remote_messages();
    return outcome;
  }

 private:
  // The pre-split is made once, but every rank pays for it, since every real one makes its own.
  void seat_ranks(const std::vector<double>& speeds) {
    std::vector<balancer::Piece> pieces =
        balancer::presplit(*workload_, workload_->root(), scenario_.plan, scenario_.ranks);
    const double presplit_seconds =
        workload_->take_seconds() + double(pieces.size()) * scenario_.costs.split_seconds;
    std::vector<balancer::Hand> hands =
        balancer::deal_all(std::move(pieces), scenario_.plan, workload_->mode,
                           std::vector<double>(scenario_.ranks, 1));
    const std::vector<balancer::Address> addresses =
        scenario_.plan.balance == rivno::Balance::all
            ? std::vector<balancer::Address>(scenario_.ranks)
            : network_.sites().addresses;
    const auto send = [this](balancer::Message message, double time) {
      // SimGrid's times are good to a nanosecond.
      if (time < now_ - 1e-8) throw std::logic_error("a rank was left behind with mail to send");
      network_.send(std::move(message), time);
    };
    for (int rank = 0; rank < scenario_.ranks; ++rank) {
      const Setting setting{scenario_, *workload_, rank, 1 / speeds[rank]};
      ranks_.emplace_back(setting, addresses, send)
          .start(std::move(hands[rank]), presplit_seconds * setting.slowness);
      agenda_.set(rank, ranks_.back().due());
    }
  }

  void step() {
    const auto [time, rank] = agenda_.first();
    if (network_.flow_until(time)) return;
    if (std::isinf(time)) throw std::logic_error("all ranks wait, and the job has not ended");
    now_ = time;
    ranks_[rank].run_until(time);
    agenda_.set(rank, ranks_[rank].due());
  }

  void deliver(balancer::Message message, double arrival) {
    const int to = message.to;
    ranks_[to].expect(std::move(message), arrival);
    agenda_.set(to, ranks_[to].due());
  }

  const Scenario& scenario_;
  Agenda agenda_;
  Network network_;
  std::unique_ptr<Workload> workload_;
  std::deque<Rank> ranks_;
  double now_ = 0;
};

}  // namespace

Outcome simulate(const Scenario& scenario) { return Cluster(scenario).run(); }

}  // namespace simulator
