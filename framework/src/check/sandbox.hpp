// Private copies of a piece's data, each in the midst of memory that shows a stray access.
#pragma once

#include <memory>
#include <optional>
#include <rivno/detail/patch.hpp>
#include <span>
#include <string>
#include <vector>

#include "values/value_tree.hpp"

namespace rivno::detail {

/// An element's first byte, and each of its others.
struct Filling {
  std::uint8_t first = 0;
  std::uint8_t rest = 0;
};

struct Poison {
  Filling outside{};
  /// In the ranges that are only written.
  Filling unwritten{};
};

/// What a piece has left in a range that it writes or updates, row after row.
struct Output {
  /// Takes the elements that `part` has too.
  void overlay(const Output& part);

  Need need;
  Bytes elements;
};

/// Of the elements that a binding writes or updates.
void add_output(const Binding& binding, ValueTreeBuilder& to);
ValueTree tree_of(const Output& output);

/// Whether this rank can make the copies by itself, in a fair amount of memory.
bool fits_sandbox(std::span<const Need> needs);

class Sandbox {
 public:
  Sandbox(std::span<const Need> needs, Poison poison);

  [[nodiscard]] std::span<const Binding> bindings() const { return bindings_; }
  [[nodiscard]] std::vector<Output> outputs() const;

  struct StrayAccess {
    std::string declared;
    std::string touched;
  };
  /// Any write near a range, or any access far from it. A read near it shows only in the result.
  [[nodiscard]] std::optional<StrayAccess> stray_access() const;

 private:
  /// Addresses for all of the array, in which only the range and its surroundings have memory.
  struct GuardedRegion {
    Binding binding;
    std::shared_ptr<void> mapping{};
    std::size_t bytes = 0;
    // The poisoned elements, counted from the range's first.
    std::int64_t near_begin = 0;
    std::int64_t near_end = 0;
  };

  void enclose(const Need& need);
  [[nodiscard]] std::optional<std::int64_t> changed_element(const GuardedRegion& region) const;
  [[nodiscard]] static std::optional<std::int64_t> far_element(const GuardedRegion& region);

  Poison poison_;
  std::vector<Binding> bindings_;
  std::vector<GuardedRegion> regions_;
};

}  // namespace rivno::detail
