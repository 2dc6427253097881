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
struct Brood;
struct Node;
}  // namespace uts

namespace kernels {

struct Kernel {
  const char* name;
  /// Pixels that are iterated side by side. Fewer take as long.
  std::uint64_t pixels_at_once;
  /// Writes the iterations of each pixel.
  void (*escape_times)(const mandelbrot::EscapeTime&, rivno::Interval pixels, std::uint32_t* out);
  /// The sum of an integrand over midpoints, by the integrand's `number`.
  std::array<double (*)(double step, rivno::Interval points), 4> midpoint_sums;
  /// Hashes the children of as many of the first parents as fit, and says how many those are. The
  /// portable kernel has none, since `uts::Tree` hashes one at a time.
  std::size_t (*hash_children)(std::span<const uts::Node> parents, uts::Brood&);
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
