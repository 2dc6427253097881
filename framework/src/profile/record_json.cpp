#include "record_json.hpp"

#include <algorithm>

#include "balancer/core/activity.hpp"
#include "figures.hpp"

namespace rivno::detail {
namespace {

void add_figures(Json& to, const Figures& figures) {
  const TimeAccount& sum = figures.account();
  Json& account = to["account"] = {{"available_seconds", sum.available_seconds()}};
  for (const AccountPart& part : account_parts) account[part.field] = sum.*part.activity;
  to["load_balance"] = figures.load_balance();
  to["communication_efficiency"] = figures.communication_efficiency();
  to["parallel_efficiency"] = figures.parallel_efficiency();
  to["foreign_seconds"] = sum.foreign_seconds;
}

Json json_of_device(const RunRecord::Device& device, double all_items) {
  Json json{{"name", device.name},
            {"items", device.items},
            {"share", static_cast<double>(device.items) / all_items},
            {"busy_seconds", device.busy_seconds}};
  if (!device.model.empty()) json["model"] = device.model;
  add_figures(json, Figures(device));
  Json& workers = json["workers"] = Json::array();
  for (const TimeAccount& worker : device.workers) {
    workers.push_back(
        {{"useful_seconds", worker.useful_seconds()}, {"foreign_seconds", worker.foreign_seconds}});
  }
  return json;
}

}  // namespace

Json as_json(const RunRecord& run) {
  const double items = std::max(items_of(run, false), 1.0);
  Json ranks = Json::array();
  std::uint64_t peak_buffer_bytes = 0;
  for (const RunRecord::Rank& rank : run.per_rank) {
    peak_buffer_bytes = std::max(peak_buffer_bytes, rank.peak_buffer_bytes);
    Json devices = Json::array();
    for (const RunRecord::Device& device : rank.devices) {
      devices.push_back(json_of_device(device, items));
    }
    ranks.push_back({{"threads", rank.threads},
                     {"gpus", rank.gpus},
                     {"busy_seconds", rank.busy_seconds},
                     {"pieces", rank.pieces},
                     {"messages", rank.messages},
                     {"steals", rank.steals},
                     {"io_wait_seconds", rank.io_wait_seconds},
                     {"peak_buffer_bytes", rank.peak_buffer_bytes},
                     {"bytes_moved", rank.bytes_moved}});
    add_figures(ranks.back(), Figures(rank));
    ranks.back()["devices"] = std::move(devices);
  }
  Json json{{"name", run.name},
            {"count", run.count},
            {"seconds", run.seconds},
            {"startup_seconds", run.startup_seconds},
            {"ranks", run.per_rank.size()},
            {"balance", run.balance},
            {"backend", run.backend},
            {"efficiency", run.efficiency()},
            {"gpu_share", run.gpu_share()},
            {"pieces", total(run, &RunRecord::Rank::pieces)},
            {"messages", total(run, &RunRecord::Rank::messages)},
            {"steals", total(run, &RunRecord::Rank::steals)},
            {"io_wait_seconds", total(run, &RunRecord::Rank::io_wait_seconds)},
            {"peak_buffer_bytes", peak_buffer_bytes},
            {"bytes_moved", total(run, &RunRecord::Rank::bytes_moved)}};
  add_figures(json, Figures(run));
  json["quiet_seconds"] = run.quiet_seconds();
  json["per_rank"] = std::move(ranks);
  return json;
}

}  // namespace rivno::detail

std::string rivno::RunRecord::json() const { return detail::dump(detail::as_json(*this), -1); }
