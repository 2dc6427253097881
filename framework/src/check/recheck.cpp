#include "recheck.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "balancer/core/random.hpp"
#include "balancer/protocol/message.hpp"
#include "base/clock.hpp"
#include "work/all_reduce.hpp"

namespace rivno::detail {
namespace {

/// Keeps an even spread of the samples, in an order that mixes the ranks.
void thin_out(std::vector<Sample>& samples) {
  constexpr std::size_t most_samples = 32;
  std::ranges::sort(samples, {}, [](const Sample& sample) { return digest_of(sample.piece).hash; });
  if (samples.size() > most_samples) samples.resize(most_samples);
}

}  // namespace

Recheck::Recheck(const Work& work, int rank, double tolerance, MakeRecompute make_recompute,
                 std::function<void()> on_refusal)
    : work_(work),
      rank_(rank),
      tolerance_{tolerance},
      make_recompute_(std::move(make_recompute)),
      on_refusal_(std::move(on_refusal)) {}

// Four pieces each time that their number doubles.
bool Recheck::wants_sample() {
  const std::uint64_t count = pieces_.fetch_add(1, std::memory_order_relaxed);
  return count < 4 || count % (std::bit_floor(count) / 4) == 0;
}

void Recheck::on_sample(const Piece& piece, const Opaque& result, double seconds) {
  Sample sample = sample_of(work_, piece, result);
  sample.seconds = seconds;
  sample.rank = rank_;
  const std::lock_guard lock(mutex_);
  samples_.push_back(std::move(sample));
}

template <class T, class Make, class Add>
Work* Recheck::open(Make make, Add add) {
  job_ = std::make_unique<AllReduce<T>>(make, add);
  return job_.get();
}

Work* Recheck::next_job(double run_seconds) {
  switch (stage_) {
    case Stage::gather:
      budget_seconds_ = std::max(10e-3, run_seconds / 100);
      std::erase_if(samples_,
                    [&](const Sample& sample) { return sample.seconds > budget_seconds_; });
      thin_out(samples_);
      return open<std::vector<Sample>>([this] { return std::move(samples_); },
                                       [](std::vector<Sample>& all, std::vector<Sample>&& more) {
                                         std::ranges::move(more, std::back_inserter(all));
                                         thin_out(all);
                                       });
    case Stage::recompute:
      return open<std::optional<Dispute>>([this] { return find_dispute(); },
                                          [](auto& first, std::optional<Dispute>&& later) {
                                            if (!first) first = std::move(later);
                                          });
    case Stage::confirm:
      return open<bool>(
          [this, &sample = dispute_.sample] {
            return sample.rank == rank_ && repeats(make_recompute_(), sample, sample.result);
          },
          [](bool& any, bool&& more) { any |= more; });
    case Stage::refuse:
      return open<bool>(
          [this] {
            if (rank_ > 0) return false;
            on_refusal_();
            throw Failure{refusal()};
          },
          [](bool&, bool&&) {});
    case Stage::done:
      break;
  }
  return nullptr;
}

void Recheck::take_result(Opaque result) {
  if (stage_ == Stage::gather) {
    samples_ = std::move(result.as<std::vector<Sample>>());
    // A piece whose items cancel is judged by the size of the others.
    for (const Sample& sample : samples_) tolerance_.widen_to(sample.result);
    stage_ = samples_.empty() ? Stage::done : Stage::recompute;
  } else if (stage_ == Stage::recompute) {
    auto& found = result.as<std::optional<Dispute>>();
    stage_ = found ? Stage::confirm : Stage::done;
    if (found) dispute_ = std::move(*found);
  } else {
    stage_ = result.as<bool>() ? Stage::refuse : Stage::done;
  }
}

std::optional<Recheck::Dispute> Recheck::find_dispute() {
  // The rest of the budget is for the jobs' messages, and for pieces that are slower here.
  const double deadline = now_seconds() + budget_seconds_ / 2;
  const Recompute recompute = make_recompute_();
  bool is_first = true;
  for (const Sample& sample : samples_) {
    if (sample.rank == rank_) continue;
    if (!std::exchange(is_first, false) && now_seconds() + sample.seconds > deadline) continue;
    std::optional<ValueTree> result = recompute(sample);
    if (result && difference_of(sample.result, *result, tolerance_) &&
        repeats(recompute, sample, *result)) {
      return Dispute{sample, rank_, std::move(*result)};
    }
  }
  return std::nullopt;
}

// Random items differ between ranks too, but do not repeat.
bool Recheck::repeats(const Recompute& recompute, const Sample& sample,
                      const ValueTree& result) const {
  constexpr int times = 20;
  for (int i = 0; i < times; ++i) {
    const std::optional<ValueTree> again = recompute(sample);
    if (!again || difference_of(result, *again, tolerance_)) return false;
  }
  return true;
}

std::string Recheck::refusal() const {
  const Sample& sample = dispute_.sample;
  const Difference found =
      difference_of(sample.result, dispute_.result, tolerance_).value_or(Difference{});
  return fmt::format(
      "ranks hold different data: in reduce, {} gives {} on rank {} and {} on rank {}. An item may "
      "run on any rank, so all must have the data that it reads. Share rank 0's with "
      "runtime.from_root, or pass it to runtime.transform as the inputs; if ranks differ on "
      "purpose, set RunOptions::fingerprint",
      work_.name_items(piece_of_sample(work_, sample), {}), found.one, sample.rank, found.other,
      dispute_.rank);
}

}  // namespace rivno::detail
