// Finds ranks that hold different data where Rivno cannot see it, as behind a lambda's references.
// After the first `reduce` of an item's type, each rank computes a few of the others' pieces again.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "scheduler/hooks.hpp"
#include "values/sample.hpp"

namespace rivno::detail {

class Recheck final : public JobHook {
 public:
  /// Rank 0 calls `on_refusal` before any rank learns of the refusal.
  Recheck(const Work& work, int rank, double tolerance, MakeRecompute make_recompute,
          std::function<void()> on_refusal);

  bool wants_sample() override;
  void on_sample(const Piece& piece, const Opaque& result, double seconds) override;

  /// The work of the next job after a run that took so long, or null. A refusal fails a job.
  Work* next_job(double run_seconds);
  void take_result(Opaque result);

 private:
  /// A rank has repeated another result than the sample's.
  struct Dispute {
    template <class Archive>
    void serialize(Archive& archive) {
      archive(sample, rank, result);
    }
    Sample sample;
    int rank = 0;
    ValueTree result;
  };
  enum class Stage : std::uint8_t { gather, recompute, confirm, refuse, done };

  template <class T, class Make, class Add>
  Work* open(Make make, Add add);
  std::optional<Dispute> find_dispute();
  [[nodiscard]] bool repeats(const Recompute& recompute, const Sample& sample,
                             const ValueTree& result) const;
  [[nodiscard]] std::string refusal() const;

  const Work& work_;
  int rank_;
  Tolerance tolerance_;
  MakeRecompute make_recompute_;
  std::function<void()> on_refusal_;

  std::atomic<std::uint64_t> pieces_ = 0;
  std::mutex mutex_;
  std::vector<Sample> samples_;

  Stage stage_ = Stage::gather;
  double budget_seconds_ = 0;
  Dispute dispute_;
  std::unique_ptr<Work> job_;
};

}  // namespace rivno::detail
