#include "sandbox.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <rivno/detail/guard.hpp>
#include <system_error>

#include "arrays/source.hpp"

namespace rivno::detail {
namespace {

// Between the rows of a box that is narrower than its matrix.
constexpr std::int64_t gap_elements = 16;

std::int64_t page_bytes() { return sysconf(_SC_PAGESIZE); }

// Copying a long vector that every piece reads would take all of the check's time.
bool is_read_in_place(const Need& need) {
  return need.access == Access::read && is_local(need) && need.source->bytes(need.box) > (4 << 20);
}

void fill_elements(std::byte* first, std::int64_t count, std::size_t element_bytes,
                   Filling filling) {
  std::memset(first, filling.rest, count * element_bytes);
  if (filling.first == filling.rest) return;
  for (std::int64_t i = 0; i < count; ++i) first[i * element_bytes] = std::byte{filling.first};
}

Patch patch_of(const Output& output) {
  return {const_cast<std::byte*>(output.elements.data()), output.need.box,
          static_cast<std::int64_t>(output.need.box[1].size())};
}

std::string name_element(const Binding& binding, std::int64_t offset) {
  const Patch& patch = binding.patch;
  if (binding.need.source->bounds[1].end == 1) return fmt::to_string(patch.box[0].begin + offset);
  // Half of the gap lies before a row, and half after it.
  const std::int64_t before = (patch.stride - std::int64_t(patch.box[1].size())) / 2;
  const std::int64_t column =
      ((offset + before) % patch.stride + patch.stride) % patch.stride - before;
  return fmt::format("({}, {})", patch.box[0].begin + (offset - column) / patch.stride,
                     patch.box[1].begin + column);
}

}  // namespace

void Output::overlay(const Output& part) {
  if (part.need.source != need.source) return;
  const Box<2> shared = intersection(need.box, part.need.box);
  copy_box(patch_of(part), patch_of(*this), shared, need.source->element_bytes);
}

void add_output(const Binding& binding, ValueTreeBuilder& to) {
  const Source& source = *binding.need.source;
  const Box<2>& box = binding.need.box;
  const auto add_list = [&](const Box<2>& part) {
    to.enter(Viewer::Nest::group, nullptr, nullptr);
    to.add(part_of(binding.patch, part, source.element_bytes).data, *source.element, part.size());
    to.leave();
  };
  if (box.size() == 0) return;
  if (source.bounds[1].end == 1) return add_list(box);
  to.enter(Viewer::Nest::group, nullptr, nullptr);
  for (std::int64_t row = box[0].begin; row < box[0].end; ++row) {
    add_list({Interval{row, row + 1}, box[1]});
  }
  to.leave();
}

ValueTree tree_of(const Output& output) {
  ValueTreeBuilder builder;
  add_output({output.need, patch_of(output)}, builder);
  return std::move(builder.tree);
}

bool fits_sandbox(std::span<const Need> needs) {
  constexpr std::uint64_t most_bytes = 256 << 20;
  std::uint64_t bytes = 0;
  for (const Need& need : needs) {
    if (need.access != Access::write && !need.source->is_file() && !is_local(need)) return false;
    if (!is_read_in_place(need)) bytes += need.source->bytes(need.box);
  }
  return bytes <= most_bytes;
}

Sandbox::Sandbox(std::span<const Need> needs, Poison poison) : poison_(poison) {
  for (const Need& need : needs) {
    if (is_read_in_place(need)) {
      bindings_.push_back({need, need.source->own_patch(need.box)});
    } else {
      enclose(need);
      bindings_.push_back(regions_.back().binding);
    }
  }
}

void Sandbox::enclose(const Need& need) {
  const Source& source = *need.source;
  const auto element_bytes = static_cast<std::int64_t>(source.element_bytes);
  const auto width = static_cast<std::int64_t>(need.box[1].size());
  const auto rows = static_cast<std::int64_t>(width > 0 ? need.box[0].size() : 0);
  const bool has_gaps = need.box[1] != source.bounds[1] || width == 0;
  const std::int64_t stride = width + (has_gaps ? gap_elements : 0);

  // Any index of the array then leads into the mapping, and not into the program's memory.
  const std::int64_t most_far = (std::int64_t{4} << 30) / element_bytes;
  const std::int64_t near =
      4 + std::clamp(2 * stride, 8192 / element_bytes, (1 << 20) / element_bytes);
  const std::int64_t far = std::min(source.bounds[0].end, most_far / stride) * stride +
                           std::min(source.bounds[1].end, most_far);
  const std::int64_t margin_bytes =
      ((far + near) * element_bytes / page_bytes() + 3) * page_bytes();
  const auto bytes = static_cast<std::size_t>(2 * margin_bytes + rows * stride * element_bytes);
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  const Patch patch{static_cast<std::byte*>(memory) + margin_bytes, need.box, stride};
  regions_.push_back({{need, patch},
                      {memory, [bytes](void* old) { munmap(old, bytes); }},
                      bytes,
                      -near,
                      rows * stride + near});
  madvise(memory, bytes, MADV_NOHUGEPAGE);

  fill_elements(patch.data - near * element_bytes, rows * stride + 2 * near, element_bytes,
                poison_.outside);
  if (need.access == Access::write) {
    for (std::int64_t row = 0; row < rows; ++row) {
      fill_elements(patch.data + row * stride * element_bytes, width, element_bytes,
                    poison_.unwritten);
    }
  } else if (source.is_file()) {
    const std::string trouble = source.read(need.box[0], patch.data);
    if (!trouble.empty()) throw std::runtime_error(trouble);
  } else {
    copy_box(source.own_patch(need.box), patch, need.box, element_bytes);
  }
}

std::vector<Output> Sandbox::outputs() const {
  std::vector<Output> outputs;
  for (const auto& [need, patch, own_memory] : bindings_) {
    if (need.access == Access::read) continue;
    outputs.push_back({need, Bytes(need.source->bytes(need.box))});
    copy_box(patch, patch_of(outputs.back()), need.box, need.source->element_bytes);
  }
  return outputs;
}

std::optional<Sandbox::StrayAccess> Sandbox::stray_access() const {
  for (const GuardedRegion& region : regions_) {
    if (const auto offset = changed_element(region)) {
      return {{describe(region.binding.need),
               "changes element " + name_element(region.binding, *offset)}};
    }
    if (const auto offset = far_element(region)) {
      return {{describe(region.binding.need),
               "touches the page with element " + name_element(region.binding, *offset)}};
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> Sandbox::changed_element(const GuardedRegion& region) const {
  const Patch& patch = region.binding.patch;
  const auto element_bytes = static_cast<std::int64_t>(region.binding.need.source->element_bytes);
  const auto width = static_cast<std::int64_t>(patch.box[1].size());
  const std::int64_t inside_end = region.near_end + region.near_begin;
  Bytes poison(element_bytes);
  fill_elements(poison.data(), 1, poison.size(), poison_.outside);
  for (std::int64_t at = region.near_begin; at < region.near_end;) {
    if (at >= 0 && at < inside_end && at % patch.stride < width) {
      at = width == patch.stride ? inside_end : at + width;
    } else if (std::memcmp(patch.data + at * element_bytes, poison.data(), poison.size()) != 0) {
      return at;
    } else {
      ++at;
    }
  }
  return std::nullopt;
}

// A page that has been read or written is resident, and no other is.
std::optional<std::int64_t> Sandbox::far_element(const GuardedRegion& region) {
  const std::int64_t page = page_bytes();
  std::vector<unsigned char> resident((region.bytes + page - 1) / page);
  // No index leads to the first page, so a system that calls it resident cannot tell.
  if (mincore(region.mapping.get(), region.bytes, resident.data()) != 0 ||
      resident.front() % 2 != 0) {
    return std::nullopt;
  }
  const auto element_bytes = static_cast<std::int64_t>(region.binding.need.source->element_bytes);
  const std::int64_t start =
      static_cast<std::byte*>(region.mapping.get()) - region.binding.patch.data;
  for (std::int64_t i = 0; i < std::ssize(resident); ++i) {
    const std::int64_t at = start + i * page;
    const bool is_far =
        at + page <= region.near_begin * element_bytes || at >= region.near_end * element_bytes;
    if (is_far && resident[i] % 2 != 0) return at / element_bytes;
  }
  return std::nullopt;
}

}  // namespace rivno::detail
