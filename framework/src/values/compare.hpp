// Whether two value trees agree, and how to show them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "value_tree.hpp"

namespace rivno::detail {

using ValueTreeView = std::span<const std::byte>;

struct Tolerance {
  /// Takes the size of the values that a value tree was made from, since a sum that cancels has an
  /// error of their size and not of its own.
  void widen_to(ValueTreeView operand);
  /// Judges every number by the size of the largest.
  void widen_to_largest(ValueTreeView operand);

  /// For a `double`.
  double share = 0;
  /// For each real number in turn.
  std::vector<double> sizes{};
  /// For all of them.
  double least_size = 0;
};

/// Two values as text, each shown around their first difference.
struct Difference {
  std::string one;
  std::string other;
  /// Such as "at [2][517]". Empty where both are shown whole.
  std::string place;
  /// It lies in a real number, so rounding could explain it.
  bool is_in_real = false;
  /// The two also have their first digits alike.
  bool is_slight = false;
};

/// Whether a word of unknown type is likely to be a real number. The bits of a small whole number
/// are those of a real one that is nearly 0, or of a NaN.
bool looks_real(double word);
/// A `float` gets 1e5 times as much as a `double`, up to 1e-4, and never less.
double tolerance_of_float(double tolerance);
/// Whether they differ by at most that share of their size, or of `least_size` if that is more.
bool are_close(double one, double other, double share, double least_size = 0);

/// A NaN is like any other NaN.
std::optional<Difference> difference_of(ValueTreeView one, ValueTreeView other,
                                        const Tolerance& tolerance);

std::string text_of(ValueTreeView tree);

bool has_mark(ValueTreeView tree, Mark mark, std::size_t width = 0);

/// How many numbers it has, their sums in eighths, and a checksum of their bits.
ValueTree abridge(ValueTreeView tree);
/// A short value tree itself. A long one is abridged, with no checksum if real numbers could round.
ValueTree shorten(ValueTree tree);
bool is_all_zero(ValueTreeView tree);

}  // namespace rivno::detail
