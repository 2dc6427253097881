#include "scheduler.hpp"

#include <cmath>
#include <map>
#include <memory>
#include <set>

#include "balancer/partition/own_block.hpp"
#include "balancer/partition/presplit.hpp"
#include "balancer/protocol/departure.hpp"
#include "balancer/protocol/steal_budget.hpp"
#include "balancer/protocol/unexpected_queue.hpp"
#include "model_rank.hpp"

namespace rivno::detail {
namespace {

constexpr double step_seconds = 20e-6;

struct Node {
  Node(const Scenario& scenario, const AddressOrder& addresses, int rank)
      : topology(scenario.plan.balance, addresses, scenario.links, rank),
        departure(topology),
        admission(scenario.room) {}

  RankTopology topology;
  Departure departure;
  AdmissionQueue admission;
  UnexpectedQueue<Message> unexpected;
  /// Each call here is one job.
  std::map<CallId, std::unique_ptr<ModelRank>> open;
  std::set<CallId> closed;
  std::vector<Message> arrived;
  std::set<int> senders;
  double slowness = 1;
  double nap_seconds = 0;
  /// When its next turn is; an event for any other time is out of date.
  double due = 0;
  bool napping = false;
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
      capacities_.push_back(scenario.short_seconds > 0 ? double(1 + scenario.seed % 3)
                            : scenario.hostile         ? 1 + random_.below(3)
                                                       : 1);
    }
    transcript_.jobs.resize(scenario.jobs, {std::vector<int>(scenario.items), {}, {}, 0, {}});
    if (scenario.room > 0) draw_batch();
    const AddressOrder order(std::move(addresses));
    for (int rank = 0; rank < scenario.ranks; ++rank) {
      nodes_.emplace_back(scenario, order, rank).slowness = chance(8) ? 30 : 1;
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
      transcript_.messages_left |= !node.unexpected.empty();
      transcript_.most_senders = std::max(transcript_.most_senders, node.senders.size());
    }
    return std::move(transcript_);
  }

 private:
  bool chance(int one_in) { return scenario_.hostile && random_.below(one_in) == 0; }

  void draw_batch() {
    for (int call = 0; call < scenario_.jobs; ++call) {
      Transcript::JobEnd& job = transcript_.jobs[call];
      job.admission_mode = chance(12) ? Admission::alone : Admission::shared;
      while (call > 0 && chance(2)) job.after.push_back(random_.below(call));
    }
    if (chance(2)) transcript_.jobs.back().admission_mode = Admission::urgent;
  }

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
      if (message.kind == Kind::failure || message.kind == Kind::snapshot)
        transcript_.off_the_tree += to == nodes_[message.from].topology.tree.parent ? 0 : 1;
      transcript_.requests_ahead += message.speed.backlog_seconds > 0 ? 1 : 0;
      events_.emplace(now_ + scenario_.latency_seconds + delay(),
                      std::pair{to, std::move(message)});
    }
  }

  void arrive(Message message) {
    Node& node = nodes_[message.to];
    node.senders.insert(message.from);
    node.arrived.push_back(std::move(message));
    if (std::exchange(node.napping, false)) schedule(node.topology.rank, delay());
  }

  void drop_or_hold(Node& node, Message message) {
    const bool matters = !message.loan.empty() || !message.partials.empty();
    const JobId job = message.job;
    if (message.kind == Kind::left) return;
    if (matters && transcript_.jobs[call_of(job)].result && node.unexpected.is_past(call_of(job))) {
      ++transcript_.stranded;
    }
    node.unexpected.hold(job, std::move(message));
  }

  void check_start(const Node& node, CallId call) {
    const auto is_past = [&](CallId other) { return node.unexpected.is_past(other); };
    transcript_.untimely += std::ranges::all_of(transcript_.jobs[call].after, is_past) ? 0 : 1;
    for (const auto& [other, rank] : node.open) {
      transcript_.untimely += transcript_.jobs[call].admission_mode == Admission::alone ||
                              transcript_.jobs[other].admission_mode == Admission::alone;
    }
    transcript_.most_open = std::max(transcript_.most_open, node.open.size() + 1);
  }

  [[nodiscard]] std::vector<Piece> first_pieces() const {
    if (scenario_.resumes == nullptr) {
      return presplit(problem_, problem_.piece({0, scenario_.items}), scenario_.plan,
                      scenario_.ranks);
    }
    std::vector<Piece> remains;
    std::ranges::transform(scenario_.resumes->pieces, std::back_inserter(remains),
                           ModelSerializer::unpack);
    return presplit_remains(problem_, std::move(remains), scenario_.plan, scenario_.ranks);
  }

  [[nodiscard]] Assignment first_assignment(int rank) const {
    const ShareRequest request{scenario_.items, rank, scenario_.ranks, int(capacities_[rank])};
    const ShortRun run(scenario_.short_seconds);
    auto shares = run ? shares_of_rank(request, run, scenario_.mode, {}) : std::nullopt;
    if (!shares && scenario_.resumes == nullptr && starts_from_blocks(problem_, scenario_.plan)) {
      return assign_block(problem_, problem_.piece({0, scenario_.items}),
                          block_request(capacities_, rank));
    }
    if (!shares) return deal(first_pieces(), scenario_.plan, scenario_.mode, capacities_, rank);
    const auto make = [](std::uint64_t first, std::uint64_t size) {
      return Opaque::of(Items{first, first + size});
    };
    return shared_assignment(std::move(*shares), scenario_.items, make, rank, scenario_.ranks);
  }

  // A rank's checkpointer takes its time.
  void take_snapshots(ModelRank& rank, bool is_root) {
    if (is_root && chance(3)) rank.job.ask_for_snapshot();
    if (rank.job.owes_snapshot() && chance(3)) rank.give_snapshot();
    if (auto whole = rank.job.take_snapshot()) transcript_.snapshots.push_back(std::move(*whole));
  }

  void begin_job(Node& node, CallId call) {
    check_start(node, call);
    const int rank = node.topology.rank;
    Assignment assignment = first_assignment(rank);
    const auto interrupt = [this, &node, call] {
      if (!chance(4)) return;
      read_messages(node);
      if (scenario_.takes_snapshots) take_snapshots(*node.open[call], node.topology.rank == 0);
    };
    node.open[call] = std::make_unique<ModelRank>(
        ModelRank::Setting{problem_, scenario_.plan.balance, transcript_.jobs[call].visits, random_,
                           now_, interrupt, scenario_.hostile && random_.below(8) == 0,
                           ShortRun(scenario_.short_seconds)},
        first_job(call), node.topology, static_cast<int>(capacities_[rank]), std::move(assignment));
    for (Message& message : node.unexpected.collect(first_job(call))) {
      node.open[call]->receive(std::move(message));
    }
  }

  // Ranks make their calls at different times. False once this one has none left to make or end.
  bool make_calls(Node& node) {
    const CallId last = scenario_.jobs - (scenario_.leaver == node.topology.rank ? 1 : 0);
    while (node.admission.next() < last && (node.admission.empty() || !chance(2))) {
      const Transcript::JobEnd& job = transcript_.jobs[node.admission.next()];
      node.admission.add(job.admission_mode, job.after);
    }
    while (const auto call = node.admission.start_next()) begin_job(node, *call);
    return !node.admission.empty();
  }

  void end_job(Node& node, CallId call) {
    const JobProtocol& job = node.open[call]->job;
    Transcript::JobEnd& end = transcript_.jobs[call];
    const std::optional<Failure>& failure = job.termination().outcome().failure;
    end.endings.push_back(failure ? std::optional(failure->text) : std::nullopt);
    if (node.topology.rank == 0) end.records = job.termination().records().size();
    if (!failure) transcript_.stranded += job.merge_table().waiting();
    transcript_.seconds = now_;
    node.open.erase(call);
    node.admission.end(call);
    node.unexpected.end(call);
  }

  void read_messages(Node& node) {
    for (Message& message : std::exchange(node.arrived, {})) {
      if (message.kind == Kind::left) {
        send(node.departure.hear(message));
      } else if (const auto open = node.open.find(call_of(message.job)); open != node.open.end()) {
        open->second->receive(std::move(message));
      } else {
        drop_or_hold(node, std::move(message));
      }
    }
    for (const auto& [call, rank] : node.open) {
      if (auto failure = node.departure.failure_of(rank->job.id())) rank->job.abandon(*failure);
    }
  }

  // In the oldest job that has any work.
  bool work(Node& node) {
    for (const auto& [call, rank] : node.open) {
      if (rank->job.stopping() || !rank->work()) continue;
      if (scenario_.with_failures && call == 0 && random_.below(20) == 0) {
        rank->job.fail({"failure on rank " + std::to_string(node.topology.rank)});
      }
      return true;
    }
    return false;
  }

  // True if a job has ended.
  bool advance(Node& node, bool idle) {
    StealBudget budget(idle || node.open.size() == 1);
    std::vector<CallId> over;
    for (const auto& [call, rank] : node.open) {
      JobProtocol& job = rank->job;
      if (const auto whole = job.merge_table().take_whole(); whole && !job.stopping()) {
        transcript_.jobs[call].result = whole->as<Trace>();
        job.succeed(nullptr);
      }
      if (scenario_.takes_snapshots) take_snapshots(*rank, node.topology.rank == 0);
      budget.advance(job, now_);
      if (job.termination().decided() && node.closed.insert(call).second)
        job.close([] { return RankRecord(); });
      send(job.take_messages());
      if (job.termination().over()) over.push_back(call);
    }
    for (const CallId call : over) end_job(node, call);
    return !over.empty();
  }

  void turn(Node& node) {
    node.gone = !make_calls(node);
    if (node.gone) return send(node.departure.leave(first_job(node.admission.next())));
    read_messages(node);
    const bool worked = work(node);
    const bool over = advance(node, !worked);
    node.napping = !worked && !over;
    node.nap_seconds = node.napping ? std::clamp(2 * node.nap_seconds, 1e-4, 0.1) : 0;
    const double stall = chance(500) ? 0.3 : 0;
    schedule(node.topology.rank,
             node.napping ? node.nap_seconds : step_seconds * node.slowness + stall);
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
