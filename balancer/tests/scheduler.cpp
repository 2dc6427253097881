#include "scheduler.hpp"

#include <cmath>
#include <map>
#include <memory>
#include <rivno/balancer/presplit.hpp>
#include <rivno/balancer/roster.hpp>
#include <set>

#include "model_rank.hpp"

namespace rivno::detail {
namespace {

constexpr double step_seconds = 20e-6;

struct Node {
  Node(const std::vector<Address>& addresses, int rank) : seat(addresses, rank), departure(seat) {}

  Seat seat;
  Departure departure;
  Mailroom<Message> mailroom;
  std::unique_ptr<ModelRank> active;
  std::vector<Message> arrived;
  std::set<int> senders;
  double slowness = 1;
  double nap_seconds = 0;
  /// When its next turn is; an event for any other time is out of date.
  double due = 0;
  bool napping = false;
  bool closed = false;
  bool gone = false;
};

class Cluster {
 public:
  explicit Cluster(const Scenario& scenario)
      : scenario_(scenario),
        random_(scenario.seed),
        problem_(scenario.cuts, scenario.sized, scenario.mode) {
    std::vector<Address> addresses(scenario.ranks);
    for (Address& address : addresses) {
      if (scenario.plan.balance == Balance::all_topo)
        address = {random_.below(3), random_.below(3)};
      capacities_.push_back(scenario.hostile ? 1 + random_.below(3) : 1);
    }
    transcript_.jobs.resize(scenario.jobs, {std::vector<int>(scenario.items), {}, {}, 0});
    for (int rank = 0; rank < scenario.ranks; ++rank) {
      nodes_.emplace_back(addresses, rank).slowness = chance(8) ? 30 : 1;
      schedule(rank, delay());
    }
  }

  Transcript run() {
    const std::uint64_t most_events = 1'000'000 + 20'000 * std::uint64_t(scenario_.ranks);
    for (std::uint64_t event = 0; event < most_events && !events_.empty(); ++event) {
      auto next = events_.extract(events_.begin());
      now_ = next.key();
      auto& [rank, message] = next.mapped();
      if (message) {
        arrive(std::move(*message));
      } else if (nodes_[rank].due == now_ && !nodes_[rank].gone) {
        turn(nodes_[rank]);
      }
    }
    transcript_.ended = events_.empty();
    for (Node& node : nodes_) {
      for (Message& message : node.arrived) drop_or_hold(node, std::move(message));
      transcript_.mail_left |= !node.mailroom.empty();
      transcript_.most_senders = std::max(transcript_.most_senders, node.senders.size());
    }
    return std::move(transcript_);
  }

 private:
  bool chance(int one_in) { return scenario_.hostile && random_.below(one_in) == 0; }

  // From microseconds to tens of milliseconds.
  double delay() { return 2e-6 * (chance(4) ? std::exp2(random_.below(15)) : 1); }

  void schedule(int rank, double after) {
    nodes_[rank].due = now_ + after;
    events_.emplace(now_ + after, std::pair{rank, std::nullopt});
  }

  void send(std::vector<Message> messages) {
    for (Message& message : messages) {
      ++transcript_.messages;
      const int to = message.to;
      events_.emplace(now_ + delay(), std::pair{to, std::move(message)});
    }
  }

  void arrive(Message message) {
    Node& node = nodes_[message.to];
    node.senders.insert(message.from);
    node.arrived.push_back(std::move(message));
    if (std::exchange(node.napping, false)) schedule(node.seat.rank, delay());
  }

  void drop_or_hold(Node& node, Message message) {
    const bool matters = !message.loan.empty() || !message.spans.empty();
    const JobId job = message.job;
    if (message.kind == Kind::left) return;
    if (matters && transcript_.jobs[job].result && job < node.mailroom.next()) {
      ++transcript_.stranded;
    }
    node.mailroom.hold(job, std::move(message));
  }

  void begin_job(Node& node) {
    const JobId id = node.mailroom.open();
    const int rank = node.seat.rank;
    Hand hand = deal(
        presplit(problem_, problem_.piece({0, scenario_.items}), scenario_.plan, scenario_.ranks),
        scenario_.plan, scenario_.mode, capacities_, rank);
    node.active = std::make_unique<ModelRank>(
        ModelRank::Setting{problem_, scenario_.plan.balance, transcript_.jobs[id].visits, random_,
                           scenario_.hostile && random_.below(8) == 0},
        id, node.seat, static_cast<int>(capacities_[rank]), std::move(hand));
    node.closed = false;
    for (Message& message : node.mailroom.collect(id)) node.active->job.receive(std::move(message));
  }

  void end_job(Node& node) {
    Job& job = node.active->job;
    Transcript::JobEnd& end = transcript_.jobs[job.id()];
    const std::optional<Failure>& failure = job.closing().verdict().failure;
    end.endings.push_back(failure ? std::optional(failure->text) : std::nullopt);
    if (node.seat.rank == 0) end.records = job.closing().records().size();
    if (!failure) transcript_.stranded += job.ledger().waiting();
    transcript_.seconds = now_;
    node.active.reset();
  }

  void read_mail(Node& node) {
    Job& job = node.active->job;
    for (Message& message : std::exchange(node.arrived, {})) {
      if (message.kind == Kind::left) {
        send(node.departure.hear(message));
      } else if (message.job == job.id()) {
        job.receive(std::move(message));
      } else {
        drop_or_hold(node, std::move(message));
      }
    }
    if (auto failure = node.departure.dooms(job.id())) job.abandon(std::move(*failure));
  }

  void turn(Node& node) {
    const int rank = node.seat.rank;
    if (!node.active) {
      const auto last = static_cast<JobId>(scenario_.jobs - (scenario_.leaver == rank ? 1 : 0));
      node.gone = node.mailroom.next() == last;
      if (node.gone) return send(node.departure.leave(last));
      begin_job(node);
    }
    Job& job = node.active->job;
    read_mail(node);
    const bool worked = !job.stopping() && node.active->work();
    if (worked && scenario_.with_failures && job.id() == 0 && random_.below(20) == 0) {
      job.fail({rank, "failure on rank " + std::to_string(rank)});
    }
    if (const auto whole = job.ledger().take_whole(); whole && !job.stopping()) {
      transcript_.jobs[job.id()].result = whole->as<Trace>();
      job.succeed(nullptr);
    }
    job.advance(now_);
    if (job.closing().decided() && !std::exchange(node.closed, true)) job.close({});
    send(job.take_messages());

    const bool over = job.closing().over();
    if (over) end_job(node);
    node.napping = !worked && !over;
    node.nap_seconds = node.napping ? std::clamp(2 * node.nap_seconds, 1e-4, 0.1) : 0;
    const double stall = chance(500) ? 0.3 : 0;
    schedule(rank, node.napping ? node.nap_seconds : step_seconds * node.slowness + stall);
  }

  const Scenario& scenario_;
  Random random_;
  ModelProblem problem_;
  std::vector<double> capacities_;
  std::deque<Node> nodes_;
  /// A message's arrival, or with none a rank's turn.
  std::multimap<double, std::pair<int, std::optional<Message>>> events_;
  double now_ = 0;
  Transcript transcript_;
};

}  // namespace

Transcript play(const Scenario& scenario) { return Cluster(scenario).run(); }

}  // namespace rivno::detail
