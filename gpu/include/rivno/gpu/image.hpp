// A task made of one function for a pixel, whose result is all the pixels in order.
#pragma once

#include <cstdint>
#include <rivno/detail/members.hpp>
#include <rivno/interval.hpp>
#include <type_traits>
#include <vector>

namespace rivno::gpu {

/// `Image{pixel}`, over an Interval. `pixel(i)` is `__host__ __device__`. One that has
/// `std::vector<Pixel> compute(Interval) const` supplies the CPU's loop itself.
template <class Function>
struct Image {
  using Pixel = std::remove_cvref_t<std::invoke_result_t<const Function&, std::int64_t>>;
  using Pixels = std::vector<Pixel>;
  static_assert(std::is_trivially_copyable_v<Pixel> && !std::is_same_v<Pixel, bool>,
                "rivno: a pixel must be trivially copyable, and not bool.");

  [[nodiscard]] Pixels compute(Interval piece) const {
    if constexpr (rivno::detail::NamesCompute<Function>) {
      return pixel.compute(piece);
    } else {
      Pixels pixels;
      pixels.reserve(piece.size());
      for (std::int64_t i = piece.begin; i < piece.end; ++i) pixels.push_back(pixel(i));
      return pixels;
    }
  }

  [[nodiscard]] static Pixels merge(Pixels left, const Pixels& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  }

  Function pixel;
};

template <class Function>
Image(Function) -> Image<Function>;

}  // namespace rivno::gpu
