#include "batch_log.hpp"

#include <algorithm>
#include <utility>

#include "profile/figures.hpp"

namespace rivno::detail {
namespace {

// A task's record has whatever its rank's workers did since the task before it ended.
void share_accounts(const RunRecord& batch, double share, RunRecord& record) {
  for (std::size_t rank = 0; rank < record.per_rank.size(); ++rank) {
    const RunRecord::Rank& whole = batch.per_rank[rank];
    for (RunRecord::Device& device : record.per_rank[rank].devices) {
      device.workers.clear();
      const auto own = std::ranges::find(whole.devices, device.name, &RunRecord::Device::name);
      add_accounts(device.workers, own->workers, share);
      // Tasks that are not thread-safe have one worker a rank.
      if (device.name == "cpu") device.workers.resize(whole.threads - whole.gpus);
    }
  }
}

}  // namespace

void BatchLog::note_submitted(double now) {
  if (submitted_++ > 0) return;
  began_ = now;
  if (progress_ != nullptr) progress_->begin("batch", 0, now);
}

void BatchLog::note_ended(const RunRecord& record, double now) {
  if (record.count > 0) {
    const std::string& name = names_.admit(record.name);
    const auto [entry, is_new] = index_of_name_.try_emplace(name, records_.size());
    if (is_new) records_.emplace_back();
    (records_[entry->second] += record).name = name;
  }
  if (++ended_ < submitted_) {
    if (progress_ != nullptr) progress_->count(ended_, submitted_, now);
    return;
  }
  seconds_ += now - began_;
  submitted_ = ended_ = 0;
  if (progress_ != nullptr) progress_->end(now);
}

std::vector<RunRecord> BatchLog::take() {
  // Only rank 0 knows the work, and the others go by the count.
  const auto weight = [](const RunRecord& record) {
    return total(record, &RunRecord::Rank::busy_seconds) + 1e-12 * double(record.count);
  };
  double all = 0;
  RunRecord batch;
  for (const RunRecord& record : records_) {
    all += weight(record);
    batch += record;
  }
  batch.seconds = seconds_;
  even_out_accounts(batch);
  for (RunRecord& record : records_) {
    record.seconds = seconds_ * weight(record) / all;
    share_accounts(batch, weight(record) / all, record);
    record.startup_seconds = std::min(record.startup_seconds, record.seconds);
  }
  seconds_ = 0;
  index_of_name_.clear();
  names_ = NameLimit::of_runs();
  return std::exchange(records_, {});
}

}  // namespace rivno::detail
