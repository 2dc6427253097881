// One rank's part in one job under the seeded scheduler. Its workers move one small step at a time,
// so that a thief can arrive between any two.
#pragma once

#include <deque>
#include <optional>

#include "balancer/core/fold.hpp"
#include "balancer/core/work_stack.hpp"
#include "balancer/partition/distribution.hpp"
#include "balancer/policy/lending.hpp"
#include "balancer/protocol/job_protocol.hpp"
#include "model_problem.hpp"

namespace rivno::detail {

class ModelRank final : public WorkSource {
 public:
  struct Setting {
    const ModelProblem& problem;
    Balance balance;
    /// How often each item has been computed, on all ranks.
    std::vector<int>& visits;
    Random& random;
    /// It poses as a rank with a GPU.
    bool is_fast = false;
  };

  ModelRank(const Setting& setting, JobId id, const RankTopology& topology, int workers,
            Assignment assignment)
      : job(id, topology, {setting.balance, false, setting.is_fast ? 5 : 1}, setting.problem.mode,
            *this),
        setting_(setting),
        rank_(topology.rank),
        ranks_(topology.victims.ranks()),
        inbox_(setting.problem, maker()),
        reserve_(setting.problem, maker()) {
    if (setting.is_fast) speed_ = {1.0 + setting.random.below(500), 0, true};
    for (int i = 0; i < workers; ++i) workers_.emplace_back(setting.problem, maker(), maker());
    inbox_.add(std::move(assignment.work));
    reserve_.add(std::move(assignment.reserve));
    for (PartialResult& partial : assignment.done) job.merge_table().settle(std::move(partial));
    job.allow_snapshots(serializer_, ranks_);
  }

  /// False when no worker had anything to do.
  bool work() {
    bool worked = false;
    for (Worker& worker : workers_) worked |= step(worker);
    return worked;
  }

  void give_snapshot() {
    std::vector<Segment> source;
    inbox_.record(serializer_, source);
    reserve_.record(serializer_, source);
    for (const Worker& worker : workers_) {
      worker.stack.record(serializer_, source, [&](Segment& to) {
        worker.fold.record(serializer_, to);
        if (worker.held) serializer_.add_piece(*worker.held, to);
      });
      if (!worker.merging) continue;
      source.push_back(serializer_.segment(worker.merging->left));
      source.push_back(serializer_.segment(worker.merging->right));
    }
    job.give_snapshot({std::move(source), {}, best_done_});
  }

  [[nodiscard]] bool hungry() const override {
    return inbox_.pieces() == 0 && !has_spare() && std::ranges::any_of(workers_, &Worker::idle);
  }
  [[nodiscard]] bool has_spare() const override {
    return reserve_.pieces() > 0 || inbox_.spare() > 0 ||
           std::ranges::any_of(workers_, [](const Worker& w) { return w.stack.spare() > 0; });
  }
  [[nodiscard]] Speed speed() const override { return speed_; }
  Loan lend(double share) override {
    if (has_single_donor(setting_.balance)) return from_reserve();
    Loan loan = inbox_.take_share(share, Reach::remote);
    return loan.empty() ? from_worker(share, Reach::remote) : std::move(loan);
  }
  void accept(Loan loan) override { inbox_.add(std::move(loan)); }

  JobProtocol job;

 private:
  struct Worker {
    Worker(const Problem& problem, CutMaker for_stack, CutMaker for_fold)
        : stack(problem, for_stack), fold(problem), cuts(for_fold) {}

    WorkStack stack;
    Fold fold;
    CutMaker cuts;
    std::optional<Piece> held;
    std::optional<PendingMerge> merging;
    bool idle = false;
  };

  CutMaker maker() { return {setting_.problem.mode, rank_, ranks_, makers_++}; }
  Loan from_reserve() { return hand_out(reserve_, setting_.problem, setting_.balance, ranks_); }

  Loan from_worker(double share, Reach reach) {
    for (Worker& worker : workers_) {
      if (worker.stack.spare() > 0) return worker.stack.take_share(share, reach);
    }
    return {};
  }

  bool step(Worker& worker) {
    if (worker.held) {
      advance_held(worker);
    } else if (worker.merging) {
      job.merge_table().settle(std::move(*worker.merging).run(setting_.problem));
      worker.merging.reset();
    } else if (job.merge_table().has_merge()) {
      worker.merging = job.merge_table().take_merge();
    } else {
      worker.held = worker.stack.pop();
      if (!worker.held) return close_or_refill(worker);
    }
    return true;
  }

  void advance_held(Worker& worker) {
    const ModelProblem& problem = setting_.problem;
    Piece piece = std::move(worker.held).value_or(Piece{});
    worker.held.reset();
    const bool may_stop = problem.sized && problem.leaf_size == 0;
    std::vector<Piece> parts;
    if (!(may_stop && piece.size <= 1U + setting_.random.below(8)) && problem.split(piece, parts)) {
      worker.stack.push(std::span(parts).subspan(1), parts.front().right_order);
      worker.held = std::move(parts.front());
      return;
    }
    const auto items = piece.value.as<Items>();
    for (std::uint64_t i = items.begin; i < items.end; ++i) ++setting_.visits[i];
    // Each item scores its own number.
    if (items.end > items.begin) best_done_ = std::max(best_done_, double(items.end - 1));
    worker.fold.add(ModelProblem::compute(piece), worker.stack.left_order(), piece.right_order);
  }

  bool close_or_refill(Worker& worker) {
    if (worker.stack.is_open()) {
      const auto [left, right] = worker.stack.close();
      for (PartialResult& partial : worker.fold.finish(left, right, worker.cuts)) {
        job.merge_table().settle(std::move(partial));
      }
      return true;
    }
    Loan loan = inbox_.take_all();
    if (loan.empty()) loan = from_reserve();
    if (loan.empty()) loan = from_worker(0.5, Reach::local);
    worker.idle = loan.empty();
    worker.stack.add(std::move(loan));
    return !worker.idle;
  }

  Setting setting_;
  ModelSerializer serializer_;
  double best_done_ = no_score;
  int rank_;
  int ranks_;
  int makers_ = 0;
  Speed speed_;
  WorkStack inbox_;
  WorkStack reserve_;
  std::deque<Worker> workers_;
};

}  // namespace rivno::detail
