// The blocks of an array that one host's ranks hold, in memory that they all map. A piece reads
// another such rank's block in place, with no copy and no message.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <rivno/detail/patch.hpp>
#include <vector>

#include "balancer/protocol/message.hpp"
#include "partition.hpp"

namespace rivno::detail {

/// Safe for all threads.
class HostArray {
 public:
  /// For a partition that is not cyclic.
  HostArray(const Partition& partition, const Box<2>& bounds, std::size_t element_bytes,
            const std::vector<int>& host_ranks);

  /// What `attach` needs; 0 where these ranks hold nothing.
  [[nodiscard]] std::size_t bytes() const { return blocks_.empty() ? 0 : bytes_; }
  /// Every rank of the host calls it, before the functions below, with the same zeroed memory.
  /// False if that is null.
  bool attach(std::shared_ptr<void> memory) { return (memory_ = std::move(memory)) != nullptr; }

  /// The first element of a rank's block, which keeps all the memory. Null if it holds nothing. A
  /// forked child gets a copy of that block.
  [[nodiscard]] std::shared_ptr<void> block_of(int rank) const;
  /// Empty unless this host holds all of `box`, within the columns of one block.
  [[nodiscard]] std::optional<Patch> find(const Box<2>& box) const;

  // Between runs a rank's program may use its block, so others wait until it has begun their job.
  // Any later job will do, since a rank makes its calls in order.
  void note_begun(int rank, JobId job) const;
  /// How many of the ranks that hold any of `box` have not begun `job`.
  [[nodiscard]] int ranks_before(JobId job, const Box<2>& box) const;

 private:
  struct Block {
    int rank;
    Box<2> box;
    std::size_t offset;
  };

  [[nodiscard]] std::byte* at(std::size_t offset) const {
    return static_cast<std::byte*>(memory_.get()) + offset;
  }
  [[nodiscard]] std::atomic_ref<JobId> latest_job(const Block& block) const;

  /// Column by column, so that a block lies straight after the one above it.
  std::vector<Block> blocks_;
  std::size_t element_bytes_;
  std::size_t bytes_ = 0;
  /// A cache line for each block's latest job, and then the blocks.
  std::shared_ptr<void> memory_;
};

}  // namespace rivno::detail
