// The pieces of `map` and `transform`: a range of items, and any inputs that travel with them.
#pragma once

#include <cstdint>
#include <memory>
#include <ranges>
#include <rivno/detail/archive.hpp>
#include <rivno/interval.hpp>
#include <span>

namespace rivno::detail {

/// Each item's input is its own number.
struct IndexInputs {
  using Argument = std::int64_t;

  Argument operator[](std::int64_t item) const { return item; }
  [[nodiscard]] IndexInputs part(Interval some) const { return {some}; }
  [[nodiscard]] Digest digest(std::uint64_t count) const {
    if (count == items.size()) return digest_of(items);
    return digest_of(Interval{items.begin, items.begin + static_cast<std::int64_t>(count)});
  }

  Interval items;
};

/// Items count from 0. Only rank 0's root has the values, and other ranks get those of their loans.
template <class T>
class ValueInputs {
  // An array and not a vector, since a vector of bool has no elements to point at.
  using Array = std::shared_ptr<T[]>;  // NOLINT(*-avoid-c-arrays)

 public:
  using Argument = const T&;

  /// The values of a contiguous range stay where they are, and any other range is copied.
  template <class Range>
  static ValueInputs of(Range& range) {
    ValueInputs made;
    if constexpr (std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range>) {
      made.items = {0, std::ranges::ssize(range)};
      made.first_ = std::ranges::data(range);
    } else {
      std::vector<T> values;
      for (auto&& value : range) values.emplace_back(value);
      made.items = {0, std::ssize(values)};
      std::move(values.begin(), values.end(), made.allocate());
    }
    return made;
  }

  Argument operator[](std::int64_t item) const { return first_[item - items.begin]; }
  [[nodiscard]] ValueInputs part(Interval some) const {
    ValueInputs made = *this;
    made.items = some;
    made.first_ += some.begin - items.begin;
    return made;
  }
  [[nodiscard]] Digest digest(std::uint64_t count) const {
    return digest_of_contents([&](Writer& writer) {
      for (const T& value : std::span(first_, count)) writer(value);
    });
  }

  template <class Archive>
  void save(Archive& archive) const {
    archive(items);
    if constexpr (std::same_as<Archive, Writer>) write_all<T>(archive, {first_, items.size()});
  }
  template <class Archive>
  void load(Archive& archive) {
    archive(items);
    if constexpr (std::same_as<Archive, Reader>) read_all<T>(archive, {allocate(), items.size()});
  }

  Interval items;

 private:
  T* allocate() {
    owned_ = Array(new T[items.size()]);
    first_ = owned_.get();
    return owned_.get();
  }

  const T* first_ = nullptr;
  Array owned_;
};

template <class Range>
struct InputsFor {};
template <class Range>
  requires std::same_as<std::remove_cvref_t<Range>, Interval>
struct InputsFor<Range> : std::type_identity<IndexInputs> {};
template <std::ranges::input_range Range>
struct InputsFor<Range> : std::type_identity<ValueInputs<std::ranges::range_value_t<Range>>> {};

template <class Range>
using InputsOf = typename InputsFor<Range>::type;

}  // namespace rivno::detail
