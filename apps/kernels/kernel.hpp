// The inner loops of the bundled programs, once for each instruction set, and the choice among
// them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <rivno/interval.hpp>
#include <span>
#include <string>
#include <vector>

namespace mandelbrot {
struct EscapeTime;
}
namespace uts {
struct ChildBatch;
struct Node;
}  // namespace uts

namespace kernels {

struct Kernel {
  const char* name;
  /// How many pixels are iterated side by side. Fewer would take just as long.
  std::uint64_t pixels_at_once;
  /// Writes the iterations of each pixel.
  void (*escape_times)(const mandelbrot::EscapeTime&, rivno::Interval pixels, std::uint32_t* out);
  /// The sum of an integrand over midpoints, by the integrand's `number`.
  std::array<double (*)(double step, rivno::Interval points), 4> midpoint_sums;
  /// Hashes the children of as many of the first parents as fit the batch, and returns how many
  /// parents that is. Null in the portable kernel, since `uts::Tree` hashes one child at a time.
  std::size_t (*hash_children)(std::span<const uts::Node> parents, uts::ChildBatch&);
};

extern const Kernel portable;

/// The values of `--kernel`, which are the same on every processor.
std::vector<std::string> names();

/// Those that this processor can run, from `portable` to the widest.
std::vector<const Kernel*> available();

/// The kernel of that name, or for "auto" the last. Throws std::invalid_argument if it is absent.
const Kernel& choose(const std::string& name,
                     const std::vector<const Kernel*>& among = available());

}  // namespace kernels
