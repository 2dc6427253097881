// A task made of one function for an item, which gives both the CPU's loop and the GPU's kernel.
#pragma once

#include <concepts>
#include <cstdint>
#include <rivno/detail/loop_tasks.hpp>
#include <rivno/detail/shape.hpp>
#include <rivno/host_device.hpp>
#include <rivno/interval.hpp>
#include <type_traits>

namespace rivno::gpu {

struct Sum {
  template <class T>
  RIVNO_HOST_DEVICE T operator()(const T& left, const T& right) const {
    return left + right;
  }
};

/// `Reduction{identity, item}` or `Reduction{identity, item, merge}`, over an Interval. `item(i)`
/// and `merge(left, right)` are `__host__ __device__`. Results merge from left to right unless
/// `Merge` declares itself `commutative`. An item that has `R compute(Interval) const` supplies the
/// CPU's loop itself, such as a vectorised one.
template <class R, class Item, class Merge = Sum>
struct Reduction {
  static_assert(std::is_trivially_copyable_v<R>,
                "rivno: a result that comes from the GPU must be trivially copyable.");
  static_assert(rivno::detail::Reduces<R, Item, Merge>,
                "rivno: a reduction needs an identity whose type holds what item(std::int64_t) "
                "returns and what merge(R, R) returns.");
  static constexpr bool commutative =
      rivno::detail::Commutative<Merge> || (std::integral<R> && std::same_as<Merge, Sum>);

  [[nodiscard]] R compute(Interval piece) const {
    if constexpr (rivno::detail::NamesCompute<Item>) {
      static_assert(
          requires {
            { item.compute(piece) } -> std::same_as<R>;
          },
          "rivno: an item's compute must be a public `R compute(rivno::Interval) const`, where R "
          "is exactly the identity's type.");
      return item.compute(piece);
    } else {
      R total = identity;
      if constexpr (rivno::detail::Reduces<R, Item, Merge>) {
        rivno::detail::for_each_item(piece, [&](std::int64_t i) {
          total = join(total, static_cast<R>(item(std::int64_t{i})));
        });
      }
      return total;
    }
  }
  [[nodiscard]] RIVNO_HOST_DEVICE R merge(R left, R right) const { return join(left, right); }

  /// For Rivno. Every piece and every thread of a GPU starts from the identity.
  void rivno_validate() const {
    const R twice = merge(identity, identity);
    rivno::detail::require_identity(&identity, &twice, rivno::detail::shape_of<R>);
  }

  R identity;
  Item item;
  Merge join{};
};

template <class R, class Item>
Reduction(R, Item) -> Reduction<R, Item>;
template <class R, class Item, class Merge>
Reduction(R, Item, Merge) -> Reduction<R, Item, Merge>;

}  // namespace rivno::gpu
