#include <algorithm>
#include <rivno/run_record.hpp>

#include "figures.hpp"
#include "record_json.hpp"
#include "record_totals.hpp"

namespace rivno {
namespace {

void add_devices(std::vector<RunRecord::Device>& sums, const std::vector<RunRecord::Device>& more) {
  for (const RunRecord::Device& device : more) {
    const auto sum = std::ranges::find(sums, device.name, &RunRecord::Device::name);
    if (sum == sums.end()) {
      sums.push_back(device);
    } else {
      sum->items += device.items;
      sum->busy_seconds += device.busy_seconds;
      detail::add_accounts(sum->workers, device.workers);
    }
  }
}

}  // namespace

double RunRecord::efficiency() const {
  const double available = detail::total(*this, &Rank::threads) * seconds;
  return available > 0 ? detail::total(*this, &Rank::busy_seconds) / available : 0;
}

double RunRecord::gpu_share() const {
  return detail::items_of(*this, true) / std::max(detail::items_of(*this, false), 1.0);
}

std::string RunRecord::json() const { return detail::dump(detail::as_json(*this), -1); }

RunRecord& RunRecord::operator+=(const RunRecord& more) {
  const auto keep_if_same = [this](std::string& mine, const std::string& theirs) {
    mine = count == 0 || mine == theirs ? theirs : "mixed";
  };
  keep_if_same(name, more.name);
  keep_if_same(balance, more.balance);
  keep_if_same(backend, more.backend);
  count += more.count;
  seconds += more.seconds;
  startup_seconds += more.startup_seconds;
  per_rank.resize(std::max(per_rank.size(), more.per_rank.size()));
  for (std::size_t i = 0; i < more.per_rank.size(); ++i) {
    Rank& sum = per_rank[i];
    const Rank& part = more.per_rank[i];
    add_devices(sum.devices, part.devices);
    sum = {std::max(sum.threads, part.threads),
           std::max(sum.gpus, part.gpus),
           sum.busy_seconds + part.busy_seconds,
           sum.pieces + part.pieces,
           sum.messages + part.messages,
           sum.steals + part.steals,
           std::move(sum.devices),
           sum.io_wait_seconds + part.io_wait_seconds,
           std::max(sum.peak_buffer_bytes, part.peak_buffer_bytes),
           sum.bytes_moved + part.bytes_moved};
  }
  return *this;
}

}  // namespace rivno
