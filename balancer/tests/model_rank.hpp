// One rank's part in one job under the seeded scheduler: the real pool, slicers and protocol. Its
// workers move one small step at a time, and a thief or a snapshot can come in the middle of a
// split.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>

#include "balancer/pool/size_slicer.hpp"
#include "balancer/pool/step_slicer.hpp"
#include "balancer/protocol/job_protocol.hpp"
#include "model_problem.hpp"

namespace rivno::detail {

class ModelRank final : private Pool::Host {
 public:
  struct Setting {
    const ModelProblem& problem;
    Balance balance;
    /// How often each item has been computed, on all ranks.
    std::vector<int>& visits;
    Random& random;
    const double& now;
    /// Called at a worker's safepoints. It may deliver messages, and take a snapshot.
    std::function<void()> interrupt;
    /// Its last worker poses as a GPU.
    bool is_fast = false;
    ShortRun short_run{};
  };

  ModelRank(const Setting& setting, JobId id, const RankTopology& topology, int workers,
            Assignment assignment)
      : setting_(setting),
        shape_(shape_of(setting, topology, workers)),
        pool_(setting.problem, shape_, *this),
        job(id, topology, pool_) {
    for (int index = 0; index < workers; ++index) workers_.emplace_back(*this, index);
    pool_.seed(assignment);
    for (PartialResult& partial : assignment.done) job.merge_table().settle(std::move(partial));
    job.allow_snapshots(serializer_);
  }

  void receive(Message message) {
    if (!job.stopping()) job.prepare(message);
    job.receive(std::move(message));
  }

  /// False when no worker had anything to do.
  bool work() {
    bool worked = false;
    for (Worker& worker : workers_) worked |= worker.step();
    return worked;
  }

  void give_snapshot() {
    RankSnapshot own{.segments = {}, .best_done = best_done_};
    pool_.record(serializer_, own.segments, [&](int index, Segment& to) {
      workers_[index].slicer().record(serializer_, {}, to);
    });
    for (const Worker& worker : workers_) {
      if (!worker.merging) continue;
      own.segments.push_back(serializer_.segment(worker.merging->left));
      own.segments.push_back(serializer_.segment(worker.merging->right));
    }
    job.record(own);
    job.give_snapshot(std::move(own));
  }

 private:
  class Worker final : private Slicer::Host {
   public:
    Worker(ModelRank& rank, int index)
        : rank_(rank),
          index_(index),
          by_size_(rank.pool_, index, *this, {.items_a_thread = 1e4}),
          by_steps_(rank.pool_, index, *this,
                    [this](std::uint64_t steps) { return any_seconds(steps); }) {}

    Slicer& slicer() {
      return rank_.setting_.problem.sized ? static_cast<Slicer&>(by_size_) : by_steps_;
    }

    bool step() {
      MergeTable& table = rank_.job.merge_table();
      if (!slicer().batch.empty() || !slicer().unwalked().empty()) {
        compute();
      } else if (merging) {
        table.settle(std::move(*std::exchange(merging, std::nullopt)).run(rank_.setting_.problem));
      } else if (table.has_merge()) {
        merging = table.take_merge();
      } else if (!take_work()) {
        if (!rank_.pool_.refill(index_)) return false;
        slicer().restart();
      }
      return true;
    }

    std::optional<PendingMerge> merging;

   private:
    bool take_work() {
      if (rank_.setting_.problem.sized) {
        if (!by_size_.next()) return false;
        by_size_.begin();
      } else {
        std::optional<Piece> piece = by_steps_.next_piece();
        if (!piece) return false;
        by_steps_.begin_walk(by_steps_.budget());
        by_steps_.batch.push_back(std::move(*piece));
      }
      return true;
    }

    void compute() {
      const ModelProblem& problem = rank_.setting_.problem;
      if (!problem.sized || problem.leaf_size > 0) {
        slicer().begin_leaves();
        slicer().take_leaf();
      }
      const auto items = slicer().batch.front().value.as<Items>();
      for (std::uint64_t i = items.begin; i < items.end; ++i) ++rank_.setting_.visits[i];
      // Each item scores its own number.
      if (items.end > items.begin)
        rank_.best_done_ = std::max(rank_.best_done_, double(items.end - 1));
      std::vector<Opaque> results;
      results.push_back(ModelProblem::compute(slicer().batch.front()));
      slicer().fold_results(results);

      if (!problem.sized) {
        if (!by_steps_.step()) by_steps_.end_leaves();
      } else if (by_size_.unwalked().empty()) {
        by_size_.end(any_seconds(by_size_.items()), 0);
      }
    }

    /// Such that slices have from one item or step to about ten.
    double any_seconds(std::uint64_t items) {
      return double(items) * 10e-6 * (1 + rank_.setting_.random.below(10));
    }

    bool try_split(const Piece& piece, std::vector<Piece>& parts) override {
      rank_.setting_.interrupt();
      return rank_.setting_.problem.try_split(piece, parts);
    }
    void settle(std::vector<PartialResult> partials) override {
      for (PartialResult& partial : partials) rank_.job.merge_table().settle(std::move(partial));
    }
    [[nodiscard]] bool is_stopping() const override { return false; }
    [[nodiscard]] double now() const override { return rank_.now(); }
    void poll(bool /*urgent*/) override {}

    ModelRank& rank_;
    int index_;
    SizeSlicer by_size_;
    StepSlicer by_steps_;
  };

  static JobShape shape_of(const Setting& setting, const RankTopology& topology, int workers) {
    JobShape shape{.steal_plan = {setting.balance, false, setting.is_fast ? 5 : 1,
                                  setting.short_run.steal_delay_seconds()},
                   .rank = topology.rank,
                   .ranks = topology.victims.ranks(),
                   .slots = std::vector<WorkerSlot>(workers),
                   .has_gpus = setting.is_fast,
                   .short_run = setting.short_run,
                   .ends_with_outcome = bool(setting.short_run)};
    if (setting.is_fast) shape.slots.back() = {0, 1.0 + setting.random.below(500)};
    return shape;
  }

  [[nodiscard]] double now() const override { return setting_.now; }

  Setting setting_;
  JobShape shape_;
  Pool pool_;
  ModelSerializer serializer_;
  double best_done_ = no_score;
  std::deque<Worker> workers_;

 public:
  JobProtocol job;
};

}  // namespace rivno::detail
