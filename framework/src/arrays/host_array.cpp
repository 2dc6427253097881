#include "host_array.hpp"

#include <algorithm>

#include "base/fork_copy.hpp"
#include "source.hpp"

namespace rivno::detail {
namespace {

constexpr std::size_t line_bytes = 64;
constexpr std::size_t header_step_bytes = 4096;

}  // namespace

HostArray::HostArray(const Partition& partition, const Box<2>& bounds, std::size_t element_bytes,
                     const std::vector<int>& host_ranks)
    : element_bytes_(element_bytes) {
  for (const int rank : host_ranks) {
    const std::optional<Holder> holder = partition.find(rank);
    if (!holder || partition.places(*holder, bounds).size() == 0) continue;
    blocks_.push_back({rank,
                       {partition.rows().ranges(holder->row, bounds[0]).front(),
                        partition.columns().ranges(holder->column, bounds[1]).front()},
                       0});
  }
  std::ranges::sort(blocks_, {}, [](const Block& block) {
    return std::pair(block.box[1].begin, block.box[0].begin);
  });
  bytes_ = (blocks_.size() * line_bytes / header_step_bytes + 1) * header_step_bytes;
  for (Block& block : blocks_)
    block.offset = std::exchange(bytes_, bytes_ + block.box.size() * element_bytes);
}

std::shared_ptr<void> HostArray::block_of(int rank) const {
  const auto block = std::ranges::find(blocks_, rank, &Block::rank);
  if (block == blocks_.end()) return nullptr;
  return copied_on_fork({memory_, at(block->offset)}, block->box.size() * element_bytes_);
}

std::optional<Patch> HostArray::find(const Box<2>& box) const {
  const Box<2> first_row{Interval{box[0].begin, box[0].begin + 1}, box[1]};
  const auto first = std::ranges::find_if(
      blocks_, [&](const Block& block) { return contains(block.box, first_row); });
  if (first == blocks_.end()) return std::nullopt;
  const Interval columns = first->box[1];
  for (auto last = first; last->box[0].end < box[0].end; ++last) {
    const auto next = std::next(last);
    if (next == blocks_.end() || next->box[1] != columns || next->box[0].begin != last->box[0].end)
      return std::nullopt;
  }
  return part_of({at(first->offset), first->box, columns.end - columns.begin}, box, element_bytes_);
}

std::atomic_ref<JobId> HostArray::latest_job(const Block& block) const {
  static_assert(std::atomic_ref<JobId>::is_always_lock_free);
  return std::atomic_ref(*reinterpret_cast<JobId*>(at((&block - blocks_.data()) * line_bytes)));
}

void HostArray::note_begun(int rank, JobId job) const {
  const auto block = std::ranges::find(blocks_, rank, &Block::rank);
  if (block == blocks_.end()) return;
  const std::atomic_ref<JobId> latest = latest_job(*block);
  for (JobId known = latest; known < job && !latest.compare_exchange_weak(known, job);) {
  }
}

int HostArray::ranks_before(JobId job, const Box<2>& box) const {
  return static_cast<int>(std::ranges::count_if(blocks_, [&](const Block& block) {
    return intersection(block.box, box).size() > 0 && latest_job(block) < job;
  }));
}

}  // namespace rivno::detail
