// Cells whose values lie in separate arrays, for `Runtime::for_each`.
#pragma once

#include <array>
#include <ranges>
#include <rivno/detail/field.hpp>
#include <rivno/detail/members.hpp>
#include <rivno/detail/travel.hpp>

namespace rivno {

/// One array, which it only points at. `Parameter` is what the function gets of it for one cell.
template <class Parameter>
struct Field {
  detail::FieldArray array;
};

template <class... Parameters>
struct Fields {
  std::array<detail::FieldArray, sizeof...(Parameters)> arrays;
};

namespace detail {

template <class Range>
concept FieldRange = (std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                      std::ranges::borrowed_range<Range>) ||
                     (std::is_lvalue_reference_v<Range> && EigenMatrix<std::remove_cvref_t<Range>>);

template <class Range>
auto values_of(Range& range) {
  if constexpr (std::ranges::contiguous_range<Range>) {
    return std::span(std::ranges::data(range), std::ranges::size(range));
  } else {
    return std::span(range.data(), range.size());
  }
}
template <class Range>
using FieldValue = typename decltype(detail::values_of(std::declval<Range&>()))::element_type;

template <Access How, class Range, class... Layout>
constexpr Flaw field_flaw() {
  if constexpr (!FieldRange<Range>) {
    return Flaw::field_range;
  } else {
    using T = std::remove_const_t<FieldValue<Range>>;
    return first_flaw(
        {unless(How == Access::read || !std::is_const_v<FieldValue<Range>>, Flaw::field_const),
         unless(sizeof...(Layout) <= 2 && (std::integral<Layout> && ...), Flaw::field_layout),
         unless(sizeof...(Layout) < 2 || std::is_trivially_copyable_v<T>, Flaw::field_stride),
         subproblem_flaw<T>()});
  }
}

template <class T>
FieldArray array_of(Access access, std::span<T> values, std::int64_t width = 1,
                    std::optional<std::int64_t> stride = {}) {
  using Plain = std::remove_const_t<T>;
  return {value_type_of<Plain>(), access, const_cast<Plain*>(values.data()),
          std::ssize(values),     width,  stride};
}

template <Access How, class Range, class... Layout>
auto field_of(Range& range, Layout... layout) {
  if constexpr (explain<field_flaw<How, Range, Layout...>()>()) {
    using T = std::conditional_t<How == Access::read, const FieldValue<Range>, FieldValue<Range>>;
    using Parameter = std::conditional_t<sizeof...(Layout) == 0, T&, std::span<T>>;
    return rivno::Field<Parameter>{
        detail::array_of(How, detail::values_of(range), static_cast<std::int64_t>(layout)...)};
  } else {
    return rivno::Field<Nothing&>{};
  }
}

}  // namespace detail

// Each of the next three takes a contiguous range, and then
//   nothing:              cell `i` has the one value `range[i]`, which it gets by reference;
//   a width:              cell `i` has the values `range[i * width + k]`, which it gets as a span;
//   a width and a stride: cell `i` has the values `range[k * stride + i]`, which it gets as a span.

/// The function only reads these values.
template <class Range, class... Layout>
auto in(Range&& range, Layout... layout) {
  return detail::field_of<detail::Access::read, Range>(range, layout...);
}

/// The function sets these values. They start as `T()`, whatever the array held.
template <class Range, class... Layout>
auto out(Range&& range, Layout... layout) {
  return detail::field_of<detail::Access::write, Range>(range, layout...);
}

/// The function reads these values, and may change them.
template <class Range, class... Layout>
auto inout(Range&& range, Layout... layout) {
  return detail::field_of<detail::Access::update, Range>(range, layout...);
}

/// The function of the `for_each` takes one parameter for each field, in this order.
template <class... Parameters>
  requires(sizeof...(Parameters) > 0)
Fields<Parameters...> fields(const Field<Parameters>&... each) {
  return {{each.array...}};
}

}  // namespace rivno
