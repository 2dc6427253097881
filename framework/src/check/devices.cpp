// The same pieces on the CPU and on a GPU.
#include <stdexcept>

#include "laws.hpp"

namespace rivno::detail {
namespace {

/// A search with no other work and no thieves.
class LoneFrontier final : public Frontier {
 public:
  void take(std::vector<Piece>& /*pieces*/) override {}
  void give(std::span<Piece> /*pieces*/) override {}
  bool is_wanted() override { return false; }
  // The CPU took a moment for this piece, and a launch lasts milliseconds.
  bool go_on(std::uint64_t /*nodes*/) override { return !is_endless(); }
  [[nodiscard]] bool is_endless() const { return now_seconds() - began_ > 30; }

 private:
  double began_ = now_seconds();
};

Opaque launch_alone(const Harness& harness, GpuOffer& offer, const Piece& piece) {
  Executor& executor = *offer.executors.front();
  if (offer.explores) {
    LoneFrontier frontier;
    Opaque found = executor.explore(harness.sent_copy(piece), frontier);
    if (frontier.is_endless()) throw std::runtime_error("the search did not end");
    return found;
  }
  std::vector<Opaque> results;
  executor.compute({&piece, 1}, results);
  return harness.work.merge(std::move(results.front()),
                            harness.work.tallies() ? executor.take_tally() : executor.take_held());
}

}  // namespace

CheckResults compare_devices(Harness& harness, SamplingPlan plan, GpuOffer& offer) {
  // Such an executor is given leaves, and never walks.
  plan.leaves_only = !harness.work.sized && !offer.explores;
  plan.most_leaves = 1 << 16;
  bool has_thrown = false;
  return check_samples(harness, plan, [&](const Piece& piece) -> std::optional<Violation> {
    if (has_thrown) throw Unjudged{"the GPU has failed"};
    const PieceOutput on_cpu = harness.compute(piece);
    const std::string law = "the CPU and the GPU must give the same result";
    std::optional<Difference> found;
    try {
      const PieceOutput on_gpu = harness.on_executor(
          *offer.executors.front(), piece, [&] { return launch_alone(harness, offer, piece); });
      // One item may cancel within itself, as a sine does near its zeros.
      found = harness.difference(piece, on_cpu, on_gpu, [&] { return scattered_leaves(harness); });
    } catch (const std::exception& error) {
      // The executor may be in any state, so no smaller piece is tried.
      has_thrown = true;
      found = {text_of(tree_of_result(harness.work, on_cpu.result)),
               std::string("throws: ") + error.what(), ""};
    }
    if (!found) return std::nullopt;
    return Violation{.law = law, .evidence = evidence_of(*found, "CPU", "GPU " + offer.name)};
  });
}

}  // namespace rivno::detail
