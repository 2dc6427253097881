#include "device_selector.hpp"

#include <algorithm>
#include <iostream>
#include <rivno/error.hpp>

#include "balancer/policy/gpu_owners.hpp"
#include "rank_jobs.hpp"

namespace rivno::detail {

namespace {

void leave_idle(const std::vector<int>& idle_ranks, std::vector<double>& capacities) {
  for (const int rank : idle_ranks) {
    if (rank < 0 || rank >= std::ssize(capacities)) {
      throw Error("idle_ranks names rank " + std::to_string(rank) + ", which does not exist");
    }
    capacities[rank] = 0;
  }
  if (!idle_ranks.empty() && able_ranks(capacities).empty())
    throw Error("idle_ranks leaves no rank to compute");
}

template <class T>
std::vector<T> from_each_rank(const T& mine, const DeviceSelector::MergeRanks& merge_ranks) {
  AllGather<T> gather(mine);
  return std::move(merge_ranks(gather).template as<std::vector<T>>());
}

}  // namespace

DeviceSelector::DeviceSelector(const Options& options, const Placement& placement, int rank)
    : options_(options),
      placement_(placement),
      rank_(rank),
      may_use_gpus_(options.backend != Backend::tbb && options.backend != Backend::serial) {}

void DeviceSelector::equip(Work& work, JobOrder& order, const MergeRanks& merge_ranks) {
  for (const int threads : placement_.threads) {
    order.capacities.push_back(work.thread_safe ? threads : 1);
  }
  leave_idle(work.idle_ranks, order.capacities);
  order.threads = static_cast<int>(order.capacities[rank_]);
  const Backend backend = options_.backend;
  if (backend == Backend::serial) order.backend = backend;
  if (backend == Backend::tbb || backend == Backend::serial || work.housekeeping) return;
  const auto refuse = [&](const std::string& obstacle) {
    if (backend == Backend::cuda) order.refusal = "--backend=cuda cannot be used: " + obstacle;
  };
  if (!work.has_gpu_form) return refuse(work.list_gpus().absence);

  if (!shared_out_) share_out_gpus(work, merge_ranks);
  const bool idle = order.threads == 0;
  if (!absence_.empty() && !idle) refuse(absence_);
  if (!may_use_gpus_) {
    if (backend == Backend::hybrid && rank_ == 0) warn("no rank has a GPU: " + absence_);
    return;
  }
  if (const auto obstacle = idle ? std::nullopt : open_gpus(work, order)) refuse(*obstacle);
  if (!work.thread_safe && !order.gpus.empty()) order.threads = 0;

  struct Weight {
    double threads = 0;
    double gpus = 0;
  } mine{static_cast<double>(order.threads), 0};
  for (const Gpu& gpu : order.gpus) mine.gpus += gpu.offer.weight;
  const std::vector<Weight> all = from_each_rank(mine, merge_ranks);
  if (std::ranges::none_of(all, [](Weight rank) { return rank.gpus > 0; })) return;
  // The CPU and the GPU may round differently.
  const bool gpus_only = backend == Backend::cuda || work.mode == MergeMode::reproducible ||
                         std::ranges::none_of(all, [](Weight rank) { return rank.threads > 0; });
  order.backend = gpus_only ? Backend::cuda : Backend::hybrid;
  if (gpus_only) order.threads = 0;
  std::ranges::transform(all, order.capacities.begin(),
                         [&](Weight rank) { return rank.gpus + (gpus_only ? 0 : rank.threads); });
}

void DeviceSelector::share_out_gpus(Work& work, const MergeRanks& merge_ranks) {
  GpuList seen = work.list_gpus();
  absence_ = std::move(seen.absence);
  const std::vector<GpuIdentities> all = from_each_rank(seen.identities, merge_ranks);
  may_use_gpus_ = !std::ranges::all_of(all, &GpuIdentities::empty);
  for (const int number : gpus_driven_by(all, rank_)) driven_.push_back({number, {}});
  shared_out_ = true;
}

std::optional<std::string> DeviceSelector::open_gpus(Work& work, JobOrder& order) {
  std::optional<std::string> obstacle;
  for (Driven& gpu : driven_) {
    GpuOffer offer;
    try {
      offer = work.open_gpu(gpu.number, gpu.cache);
    } catch (...) {
      offer.obstacle = current_text();
      offer.deserves_warning = true;
    }
    if (offer.executors.empty()) {
      obstacle = offer.obstacle;
      if (offer.deserves_warning && options_.backend != Backend::cuda) {
        warn("rank " + std::to_string(rank_) + " does not use GPU " + std::to_string(gpu.number) +
             ": " + offer.obstacle);
      }
      continue;
    }
    if (!work.thread_safe) offer.executors.resize(1);
    order.gpus.emplace_back(gpu.number, std::move(offer));
    if (!work.thread_safe) break;
  }
  return obstacle;
}

void DeviceSelector::warn(const std::string& text) {
  if (!warned_.exchange(true)) std::cerr << "rivno: warning: " + text + '\n';
}

}  // namespace rivno::detail
