#include "device_selector.hpp"

#include <algorithm>
#include <iostream>
#include <rivno/error.hpp>

#include "balancer/policy/gpu_owners.hpp"
#include "balancer/policy/grain.hpp"
#include "work/all_reduce.hpp"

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

// The sum of all ranks' rates, and the weights of those that differ from their last.
using Census = std::pair<DeviceRates, std::vector<DeviceSelector::Weights>>;

void add(Census& census, Census&& more) {
  census.first.add(more.first);
  std::ranges::move(std::move(more).second, std::back_inserter(census.second));
}

}  // namespace

DeviceSelector::DeviceSelector(const Options& options, const Placement& placement, int rank)
    : options_(options),
      placement_(placement),
      rank_(rank),
      may_use_gpus_(options.backend != Backend::tbb && options.backend != Backend::serial) {}

std::unique_ptr<Work> DeviceSelector::list_gpus(const Work& work) {
  if (!may_use_gpus_ || !work.has_gpu_form || shared_out_) return nullptr;
  return all_gather<GpuIdentities>([this, &work] {
    GpuList seen = work.list_gpus();
    absence_ = std::move(seen.absence);
    return seen.identities;
  });
}

void DeviceSelector::share_out_gpus(const Opaque& lists) {
  const auto& all = lists.as<std::vector<GpuIdentities>>();
  may_use_gpus_ = !std::ranges::all_of(all, &GpuIdentities::empty);
  for (const int number : gpus_driven_by(all, rank_)) driven_.push_back({number, {}});
  for (const int threads : placement_.threads)
    weights_.push_back({static_cast<int>(weights_.size()), static_cast<double>(threads)});
  shared_out_ = true;
}

std::unique_ptr<Work> DeviceSelector::choose(Work& work, JobSpec& spec) {
  spec.capacities.reserve(placement_.threads.size());
  for (const int threads : placement_.threads)
    spec.capacities.push_back(work.thread_safe ? threads : 1);
  leave_idle(work.idle_ranks, spec.capacities);
  spec.threads = static_cast<int>(spec.capacities[rank_]);

  const Backend backend = options_.backend;
  if (backend == Backend::serial) spec.backend = backend;
  if (backend == Backend::tbb || backend == Backend::serial || work.is_internal()) return nullptr;
  const auto refuse = [&](const std::string& obstacle) {
    if (backend == Backend::cuda) spec.refusal = "--backend=cuda cannot be used: " + obstacle;
  };
  if (!work.has_gpu_form) {
    if (backend == Backend::cuda) refuse(work.list_gpus().absence);
    return nullptr;
  }
  const bool idle = spec.threads == 0;
  if (!absence_.empty() && !idle) refuse(absence_);
  if (!may_use_gpus_) {
    if (backend == Backend::hybrid && rank_ == 0) warn("no rank has a GPU: " + absence_);
    return nullptr;
  }
  if (const auto obstacle = idle ? std::nullopt : open_gpus(work, spec)) refuse(*obstacle);
  if (!work.thread_safe && !spec.gpus.empty()) spec.threads = 0;

  Weights mine{rank_, static_cast<double>(spec.threads)};
  for (const Gpu& gpu : spec.gpus) mine.gpus += gpu.offer.weight;
  Census own;
  if (spec.history != nullptr) own.first = spec.history->rates;
  if (mine != weights_[rank_]) own.second.push_back(mine);
  return std::make_unique<AllReduce<Census>>([own] { return own; }, add);
}

void DeviceSelector::weigh(const Work& work, const Opaque& census, JobSpec& spec) {
  const auto& [rates, changes] = census.as<Census>();
  for (const Weights& changed : changes) weights_[changed.rank] = changed;
  const std::vector<Weights>& all = weights_;
  if (std::ranges::none_of(all, [](Weights rank) { return rank.gpus > 0; })) return;
  // The CPU and the GPU may round differently.
  const bool gpus_only = options_.backend == Backend::cuda ||
                         work.mode == MergeMode::reproducible ||
                         std::ranges::none_of(all, [](Weights rank) { return rank.threads > 0; });
  // Without `thread_safe`, a rank has given up its thread for its GPU.
  const bool is_free = options_.backend == Backend::automatic && work.thread_safe;
  spec.devices = gpus_only ? Devices::gpus
                 : is_free ? choose_devices(rates, !work.sized)
                           : Devices::both;
  if (spec.devices == Devices::threads) return spec.gpus.clear();
  spec.backend = spec.devices == Devices::gpus ? Backend::cuda : Backend::hybrid;
  if (spec.devices == Devices::gpus) spec.threads = 0;
  spec.gpu_starts_alone = is_free && !work.sized && !spec.gpus.empty();
  std::ranges::transform(all, spec.capacities.begin(), [&](const Weights& rank) {
    return rank.gpus + (spec.devices == Devices::gpus ? 0 : rank.threads);
  });
  // Where one launch will do, a second executor has nothing to overlap, and would cost a wake-up.
  const bool is_lone =
      spec.gpus.size() == 1 && spec.threads == 0 && able_ranks(spec.capacities).size() == 1;
  if (is_lone && rates.gpu_seconds() > 0 && rates.gpu_seconds() < gpu_slice_seconds &&
      !work.has_needs)
    spec.gpus.front().offer.executors.resize(1);
}

std::optional<std::string> DeviceSelector::open_gpus(Work& work, JobSpec& spec) {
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
    spec.gpus.emplace_back(gpu.number, std::move(offer));
    if (!work.thread_safe) break;
  }
  return obstacle;
}

void DeviceSelector::warn(const std::string& text) {
  if (!warned_.exchange(true)) std::cerr << "rivno: warning: " + text + '\n';
}

}  // namespace rivno::detail
