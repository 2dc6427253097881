// The two ends of a piece's data that a task sees: asking for it, and finding it.
#include <fmt/format.h>

#include <algorithm>
#include <rivno/context.hpp>
#include <rivno/detail/guard.hpp>
#include <rivno/needs.hpp>
#include <stdexcept>

#include "source.hpp"

namespace rivno {
namespace {

std::string describe_in(const detail::Source& source, const Box<2>& box) {
  return source.bounds[1].end == 1 && box[1] == source.bounds[1] ? detail::describe(box[0])
                                                                 : detail::describe(box);
}

}  // namespace

void Needs::add(const detail::Source& source, Interval rows, std::int64_t shadow,
                detail::Access access) {
  add(source, Box<2>{rows, source.bounds[1]}, shadow, access);
}

void Needs::add(const detail::Source& source, Box<2> box, std::int64_t shadow,
                detail::Access access) {
  if (shadow < 0) throw std::invalid_argument("a shadow cannot be negative");
  if (box.size() > 0 && !detail::contains(source.bounds, box)) {
    throw std::out_of_range(
        fmt::format("it {} {}, but the {} is {}", verb_of(access), describe_in(source, box),
                    source.is_file() ? "file" : "array", describe_in(source, source.bounds)));
  }
  for (std::size_t axis = 0; axis < 2 && box.size() > 0; ++axis) {
    Interval& side = box.sides[axis];
    side.begin -= std::min(shadow, side.begin);
    side.end += std::min(shadow, source.bounds[axis].end - side.end);
  }
  // Two such views would share memory on the owner's rank, and not on another.
  const detail::Need need{&source, box, access};
  if (const auto both = detail::find_conflict(list_, {&need, 1})) {
    throw std::invalid_argument(
        fmt::format("it {} and {} of one array; use updates alone, or write to a second array",
                    describe(both->first), describe(need)));
  }
  list_.push_back(need);
}

detail::Patch Context::find(const detail::Source& source, detail::Access access, int nth) const {
  for (const detail::Binding& binding : bindings_) {
    const detail::Need& need = binding.need;
    if (need.source == &source && need.access == access && nth-- == 0) return binding.patch;
  }
  throw std::logic_error(
      fmt::format("context.{0} has no needs.{0} to match it for this piece", verb_of(access)));
}

}  // namespace rivno
