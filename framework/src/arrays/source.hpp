// An array or a file as one rank has it, and the geometry of copying its parts.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <rivno/detail/patch.hpp>
#include <rivno/detail/shape.hpp>
#include <rivno/detail/work.hpp>
#include <string>

#include "mpi/payloads.hpp"
#include "partition.hpp"

namespace rivno::detail {

class HostArray;

struct Source : std::enable_shared_from_this<Source> {
  [[nodiscard]] bool is_file() const { return descriptor >= 0; }
  [[nodiscard]] std::uint64_t bytes(const Box<2>& box) const { return box.size() * element_bytes; }
  /// How much of `box` is in this rank's memory.
  [[nodiscard]] std::uint64_t own_bytes(const Box<2>& box) const;
  /// Of a box that this rank holds whole.
  [[nodiscard]] Patch own_patch(const Box<2>& box) const;
  /// Of a distributed array: what this rank holds of `box`, where it keeps it.
  [[nodiscard]] Runs own_runs(const Box<2>& box) const;
  /// What `holder` has of `box`, in the same order, within a patch that contains the box.
  [[nodiscard]] Runs runs_in(const Patch& patch, const Box<2>& box, Holder holder) const;
  /// Of a file. Returns why it could not, if it could not.
  [[nodiscard]] std::string read(Interval range, std::byte* to) const;

  /// Of a distributed array: the same on all its Runtime's ranks.
  std::uint64_t id = 0;
  std::size_t element_bytes = 1;
  /// Only a distributed array has one.
  const Shape* element = nullptr;
  Box<2> bounds;
  /// Only a distributed array has one.
  std::optional<Partition> partition;
  std::optional<Holder> self;
  /// This rank's elements, numbered by their places.
  Patch kept;
  /// Owns them, or closes the file.
  std::shared_ptr<void> resource;
  /// Only where this host's ranks map each other's blocks. `kept` then lies in it.
  std::shared_ptr<const HostArray> on_host;
  int descriptor = -1;
  std::string path;
};

/// This rank holds all of it.
inline bool is_local(const Need& need) {
  return need.source->own_bytes(need.box) == need.source->bytes(need.box);
}

/// Throws Failure for a need that writes, in work of which checkpoints are made.
void refuse_saved_writes(const Work& work, std::span<const Need> needs);

Box<2> intersection(const Box<2>& one, const Box<2>& other);
bool contains(const Box<2>& outer, const Box<2>& inner);
/// The first two needs that overlap, where either writes.
std::optional<std::pair<Need, Need>> find_conflict(std::span<const Need> some,
                                                   std::span<const Need> others);
inline const char* verb_of(Access access) {
  return std::array{"reads", "writes", "updates"}.at(static_cast<std::size_t>(access));
}
/// Such as "writes [3, 5)".
std::string describe(const Need& need);
Patch part_of(const Patch& patch, const Box<2>& box, std::size_t element_bytes);
/// Both patches contain the box.
void copy_box(const Patch& from, const Patch& to, const Box<2>& box, std::size_t element_bytes);
/// The two have the same bytes in all.
void copy_runs(const Runs& from, const Runs& to);
/// The height and width of a tile of at most `most_bytes`, or of one element. It has whole rows
/// where it can, which keeps runs long.
std::array<std::int64_t, 2> tile_of(std::int64_t columns, std::size_t element_bytes,
                                    std::uint64_t most_bytes);
/// `box` in parts of at most `most_bytes`, or of one element.
std::vector<Box<2>> cut_up(const Box<2>& box, std::size_t element_bytes, std::uint64_t most_bytes);

}  // namespace rivno::detail
