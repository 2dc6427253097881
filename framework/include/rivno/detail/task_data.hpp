// Walks through what can be seen of a task's data: the members of aggregates, the contents of
// containers and spans, and closures that hold only numbers. It skips pointers, atomics, mutable
// members and classes that hide their members.
#pragma once

#include <algorithm>
#include <bit>
#include <complex>
#include <functional>
#include <memory>
#include <ranges>
#include <rivno/detail/aggregate.hpp>
#include <rivno/detail/archive.hpp>
#include <rivno/detail/data_digester.hpp>
#include <rivno/detail/members.hpp>
#include <rivno/detail/number_bytes.hpp>
#include <tuple>
#include <valarray>
#include <variant>

namespace rivno::detail {

inline constexpr std::size_t sample_bytes = 4096;

template <class T, template <class...> class Template>
inline constexpr bool is_instance_of = false;
template <template <class...> class Template, class... Ts>
inline constexpr bool is_instance_of<Template<Ts...>, Template> = true;

template <class T>
inline constexpr bool is_span = is_instance_of<T, std::basic_string_view>;
template <class T, std::size_t Extent>
inline constexpr bool is_span<std::span<T, Extent>> = true;

template <class T>
inline constexpr bool is_fixed_array = std::is_bounded_array_v<T>;
template <class T, std::size_t N>
inline constexpr bool is_fixed_array<std::array<T, N>> = true;

template <class T>
concept Complete = std::is_object_v<T> && !std::is_volatile_v<T> && requires { sizeof(T); };

// A JSON value is a range of itself, and the elements of a container on a GPU are proxies.
template <class T>
concept Container =
    is_fixed_array<T> ||
    ((is_span<T> || is_instance_of<T, std::valarray> || requires { typename T::allocator_type; }) &&
     Complete<typename T::value_type> &&
     !requires { requires std::is_volatile_v<typename T::element_type>; } &&
     !std::same_as<typename T::value_type, T> && std::ranges::sized_range<const T> &&
     (std::is_lvalue_reference_v<std::ranges::range_reference_t<const T>> ||
      std::same_as<T, std::vector<bool>>));

/// With `Named`, each member gets a digest of its own. Otherwise the value is part of the member
/// that has begun. `budget` is about how many bytes of a container to sample.
template <bool Named, class T>
void add_data(const T& value, DataDigester& to, std::size_t budget = sample_bytes);

template <class T>
void add_named(const MemberName& name, [[maybe_unused]] const T& value, DataDigester& to) {
  to.enter(name);
#ifndef __CUDA_ARCH__  // The pass for the GPU needs none of this, and in nvcc 13.0 it crashes on
                       // it.
  add_data<true>(value, to);
#endif
  to.leave();
}

/// Calls `add` unless too many references have led here, as they would round a cycle, or where
/// every element of a container refers to the same large thing.
template <class Target, class Add>
void follow(DataDigester& to, const Add& add) {
  constexpr int most_indirections = 3;
  constexpr std::uint64_t most_bytes_behind_elements = 64 << 20;
  constexpr bool may_change = !std::is_const_v<Target> ||
                              (Aggregate<Target> && !is_fixed_array<std::remove_const_t<Target>>);
  if (to.indirections == most_indirections || (may_change && !to.follows_mutable) ||
      (to.containers > 0 && to.bytes_behind_elements > most_bytes_behind_elements)) {
    return;
  }
  ++to.indirections;
  add();
  --to.indirections;
}

template <bool Named, class T>
void add_number(T number, DataDigester& to) {
  using Form = MemberDigest::Form;
  if constexpr (std::is_floating_point_v<T>) {
    const std::conditional_t<std::same_as<T, float>, float, double> real = number;
    if constexpr (Named) {
      to.begin_member(std::same_as<T, float> ? Form::single : Form::real,
                      std::bit_cast<std::uint64_t>(double{real}));
    } else {
      to.add_reals({&real, 1});
    }
  } else if constexpr (Named && sizeof(T) <= 8) {
    to.begin_member(std::is_signed_v<T> ? Form::signed_whole : Form::unsigned_whole,
                    static_cast<std::uint64_t>(number));
  } else if (!Named || to.begin_member(Form::other)) {
    to.add_exact(std::as_bytes(std::span(&number, 1)));
  }
}

template <class Iterator>
void add_elements(Iterator first, std::size_t count, DataDigester& to, std::size_t budget) {
  using Element = std::iter_value_t<Iterator>;
  constexpr bool is_contiguous = std::contiguous_iterator<Iterator>;
  if constexpr (is_contiguous && (std::same_as<Element, double> || std::same_as<Element, float>)) {
    to.add_reals(std::span<const Element>(std::to_address(first), count));
  } else if constexpr (is_contiguous && (std::is_integral_v<Element> || std::is_enum_v<Element>)) {
    to.add_exact(std::as_bytes(std::span(std::to_address(first), count)));
  } else {
    ++to.containers;
    for (; count > 0; --count, ++first) add_data<false, Element>(*first, to, budget);
    --to.containers;
  }
}

template <class T>
void add_container(const T& container, DataDigester& to, std::size_t budget) {
  using Element = std::ranges::range_value_t<const T>;
  constexpr std::size_t line_bytes = 64;
  // An element that is not plain may be a container, which then needs a share of the budget.
  constexpr std::size_t element_bytes =
      std::max<std::size_t>(sizeof(Element), std::is_trivially_copyable_v<Element> ? 1 : 256);
  const std::size_t length = std::ranges::size(container);
  const std::size_t taken =
      to.mode == DataDigester::Mode::whole
          ? length
          : std::min(length, std::max<std::size_t>(budget / element_bytes, 1));
  to.add_exact(length);
  to.has_sampled |= taken < length;
  if (length == 0) return;
  if (to.containers > 0 && to.indirections > 0) to.bytes_behind_elements += taken * sizeof(Element);

  const std::size_t share = std::max(budget / taken, line_bytes);
  const auto first = std::ranges::begin(container);
  if constexpr (requires { typename T::hasher; }) {
    if (taken < length) return;
    for (const Element& element : container) {
      to.begin_unordered();
      add_data<false>(element, to, share);
      to.end_unordered();
    }
  } else if (!std::ranges::random_access_range<const T> || taken == length || taken == 1) {
    add_elements(first, taken, to, share);
  } else {
    const std::size_t run = std::clamp<std::size_t>(line_bytes / element_bytes, 1, taken / 2);
    for (std::size_t i = 0, runs = taken / run; i < runs; ++i) {
      add_elements(std::ranges::next(first, (length - run) * i / (runs - 1)), run, to, share);
    }
  }
}

template <bool Named, class T, std::size_t I, class Member>
void add_member(const T& owner, Member& member, DataDigester& to, std::size_t budget) {
  if constexpr (Complete<Member>) {
    const auto add = [&] {
      if constexpr (Named) {
        add_named({nullptr, spelling_of_member<T, I>(), I, &typeid(Member)}, member, to);
      } else {
        add_data<false>(member, to, budget);
      }
    };
    const auto offset = reinterpret_cast<std::uintptr_t>(std::addressof(member)) -
                        reinterpret_cast<std::uintptr_t>(std::addressof(owner));
    if (offset >= sizeof(T)) {
      follow<Member>(to, add);
    } else if (std::is_const_v<Member>) {
      add();
    }
  }
}

// Not a lambda: nvcc 13.0 crashes on nested ones that expand two packs.
template <bool Named, class T, class Bases, class Members>
struct AggregateAdder;
template <bool Named, class T, std::size_t... B, std::size_t... I>
struct AggregateAdder<Named, T, std::index_sequence<B...>, std::index_sequence<I...>> {
  template <class... Members>
  void operator()(Members&&... members) const {
    (add_data<Named, BaseOf<T, B>>(value, to, budget), ...);
    (add_member<Named, T, I>(value, members, to, budget), ...);
  }

  const T& value;
  DataDigester& to;
  std::size_t budget;
};

template <bool Named, class T>
void add_aggregate(const T& value, DataDigester& to, std::size_t budget) {
  constexpr AggregateLayout layout = aggregate_layout<T>;
  using Adder = AggregateAdder<Named, T, std::make_index_sequence<layout.bases>,
                               std::make_index_sequence<layout.members>>;
  bind_members(Count<layout.members>{}, value, Adder{value, to, budget});
}

template <class T>
concept Closure = std::is_class_v<T> && !std::is_aggregate_v<T> && is_spelled_with<T>("lambda");
template <class T>
concept PartlySeen = Aggregate<T> && !aggregate_layout<T>.is_complete;

/// It has a `fingerprint()` that is not simply a copy of it.
template <class T>
concept StandsForMembers =
    GivesFingerprint<const T> &&
    !std::same_as<T, std::decay_t<decltype(std::declval<const T&>().fingerprint())>>;

/// A value of several parts that has one digest.
template <class T>
concept Compound =
    Container<T> || is_instance_of<T, std::optional> || is_instance_of<T, std::variant> ||
    is_instance_of<T, std::complex> || ((Closure<T> || PartlySeen<T>) && HoldsOnlyNumbers<T>);

template <class T>
void add_compound(const T& value, DataDigester& to, std::size_t budget) {
  if constexpr (is_span<T>) {
    using Element = std::remove_reference_t<std::ranges::range_reference_t<const T>>;
    if (!to.follows_spans) return;
    follow<std::conditional_t<std::is_const_v<Element>, const T, T>>(
        to, [&] { add_container(value, to, budget); });
  } else if constexpr (is_fixed_array<T> && requires { std::span<const char>(value); }) {
    to.add_characters(value);
  } else if constexpr (Container<T>) {
    add_container(value, to, budget);
  } else if constexpr (is_instance_of<T, std::optional>) {
    to.add_exact(value.has_value());
    if (value) add_data<false>(*value, to, budget);
  } else if constexpr (is_instance_of<T, std::variant>) {
    to.add_exact(value.index());
    if (value.valueless_by_exception()) return;
    std::visit([&](const auto& held) { add_data<false>(held, to, budget); }, value);
  } else if constexpr (is_instance_of<T, std::complex>) {
    add_data<false>(value.real(), to);
    add_data<false>(value.imag(), to);
  } else {
    to.add_words(bytes_without_padding(value), alignof(T) >= alignof(double));
  }
}

template <bool Named, class T>
void add_data(const T& value, DataDigester& to, std::size_t budget) {
  using Form = MemberDigest::Form;
  if constexpr (!Complete<T>) {
    return;
  } else if constexpr (std::is_enum_v<T>) {
    add_number<Named>(static_cast<std::underlying_type_t<T>>(value), to);
  } else if constexpr (std::is_arithmetic_v<T>) {
    add_number<Named>(value, to);
  } else if constexpr (StandsForMembers<T>) {
    add_data<Named>(value.fingerprint(), to, budget);
  } else if constexpr (requires { value.rivno_data(); }) {
    add_data<Named>(value.rivno_data(), to, budget);
  } else if constexpr (EigenMatrix<T>) {
    add_data<Named>(std::span<const typename T::Scalar>(value.data(), value.size()), to, budget);
  } else if constexpr (requires {
                         typename T::string_type;
                         value.native();
                       }) {
    add_data<Named>(value.native(), to, budget);
  } else if constexpr (requires {
                         typename T::period;
                         value.count();
                       }) {
    add_data<Named>(value.count(), to, budget);
  } else if constexpr (is_instance_of<T, std::reference_wrapper>) {
    follow<typename T::type>(to, [&] { add_data<Named>(value.get(), to, budget); });
  } else if constexpr (is_instance_of<T, std::pair> || is_instance_of<T, std::tuple>) {
    std::apply([&](const auto&... parts) { (add_data<Named>(parts, to, budget), ...); }, value);
  } else if constexpr (Compound<T>) {
    if constexpr (Named && Container<T>) {
      if (!to.begin_member(Form::container, 0, std::ranges::size(value))) return;
    } else if constexpr (Named) {
      if (!to.begin_member(Form::other)) return;
    }
    add_compound(value, to, budget);
  } else if constexpr (Aggregate<T>) {
    add_aggregate<Named>(value, to, budget);
  } else {
    to.has_skipped = true;
  }
}

/// A task, a tree or a function object. The tasks behind the lambda forms have overloads.
template <class T>
void add_task(const T& task, DataDigester& to) {
  to.has_fingerprint = GivesFingerprint<const T>;
  to.follows_spans = !NamesLaunch<T>;
  add_named({GivesFingerprint<const T> ? "its fingerprint()"
             : Closure<T>              ? "a value that the lambda captured"
                                       : nullptr},
            task, to);
  to.follows_spans = true;
}

/// The function of a lambda form. Where it has a workspace, its fingerprint says only what that
/// depends on, and so does not stand for its members.
template <class F>
void add_function(const F& f, DataDigester& to) {
  if constexpr (NamesWorkspace<F> && GivesFingerprint<const F>) {
    add_named({"its fingerprint()"}, f.fingerprint(), to);
#ifndef __CUDA_ARCH__  // As in `add_named`.
    if constexpr (Aggregate<F>) {
      to.enter({});
      add_aggregate<true>(f, to, sample_bytes);
      to.leave();
    } else {
      to.has_skipped = true;
    }
#endif
  } else {
    add_task(f, to);
  }
}

}  // namespace rivno::detail
