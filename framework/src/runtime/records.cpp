#include "records.hpp"

#include <atomic>
#include <rivno/detail/record_readers.hpp>

#include "balancer/core/activity.hpp"
#include "profile/figures.hpp"

namespace rivno::detail {
namespace {

std::atomic<bool> is_read = false;

}  // namespace

bool note_record_reader() noexcept { return is_read = true; }
bool has_record_reader() { return is_read; }

void list_ranks(RunRecord& run, const std::vector<RankRecord>& ranks) {
  for (const RankRecord& rank : ranks) {
    RunRecord::Rank& entry = run.per_rank.emplace_back(RunRecord::Rank{rank.workers,
                                                                       0,
                                                                       rank.busy_seconds,
                                                                       rank.pieces,
                                                                       rank.messages,
                                                                       rank.steals,
                                                                       {},
                                                                       rank.io_wait_seconds,
                                                                       rank.peak_buffer_bytes,
                                                                       rank.bytes_moved});
    if (rank.workers > 0)
      entry.devices.push_back({"cpu", "", rank.items, rank.busy_seconds, rank.accounts});
    for (const GpuRecord& gpu : rank.gpus) {
      ++entry.threads;
      ++entry.gpus;
      entry.busy_seconds += gpu.busy_seconds;
      entry.devices.push_back({"gpu" + std::to_string(gpu.number),
                               gpu.model,
                               gpu.items,
                               gpu.busy_seconds,
                               {gpu.account}});
    }
  }
}

void list_ranks(RunRecord& run, const std::vector<WorkerReport>& reports,
                const std::vector<double>& workers) {
  run.per_rank.resize(workers.size());
  for (std::size_t rank = 0; rank < workers.size(); ++rank) {
    RunRecord::Rank& entry = run.per_rank[rank];
    entry = {.threads = static_cast<int>(workers[rank]), .devices = std::move(entry.devices)};
    entry.devices.resize(1);
    RunRecord::Device& cpu = entry.devices.front();
    cpu = {"cpu", "", 0, 0, std::move(cpu.workers)};
    cpu.workers.assign(entry.threads, {});
  }
  for (const WorkerReport& report : reports) {
    RunRecord::Rank& entry = run.per_rank[report.rank];
    RunRecord::Device& cpu = entry.devices.front();
    add_to(cpu.workers[report.worker], report.account);
    cpu.items += report.items;
    cpu.busy_seconds = entry.busy_seconds += report.busy_seconds;
    entry.pieces += report.pieces;
    entry.messages = std::max(entry.messages, report.messages);
    entry.steals = std::max(entry.steals, report.steals);
  }
}

void add_later_job(RunRecord& run, const std::vector<RankRecord>& ranks) {
  for (std::size_t i = 0; i < std::min(run.per_rank.size(), ranks.size()); ++i) {
    RunRecord::Rank& rank = run.per_rank[i];
    rank.busy_seconds += ranks[i].busy_seconds;
    rank.messages += ranks[i].messages;
    if (!ranks[i].accounts.empty() && !rank.devices.empty())
      add_accounts(rank.devices.front().workers, ranks[i].accounts);
  }
}

}  // namespace rivno::detail
