// The items' input, end to end in one distributed array.
#pragma once

#include <rivno/rivno.hpp>
#include <stdexcept>

#include "synthetic/sizes.hpp"

namespace synthetic {

class Input {
 public:
  /// Collective. Rank `holder` has it all, or where that is negative each rank has an even block of
  /// the items.
  Input(rivno::Runtime& runtime, std::int64_t items, Sizes sizes, int holder)
      : sizes_(std::move(sizes)),
        bytes_(runtime.array<std::uint8_t>(sizes_.bytes_before(items),
                                           blocks(items, holder, runtime.ranks()))) {
    for (const rivno::View<std::uint8_t> block : bytes_.blocks()) {
      for (std::int64_t i = block.range().begin; i < block.range().end; ++i) block[i] = byte_at(i);
    }
  }

  void declare_needs(rivno::Interval items, rivno::Needs& needs) const {
    needs.reads(bytes_, {sizes_.bytes_before(items.begin), sizes_.bytes_before(items.end)});
  }

  /// Checks a few of the piece's bytes, which takes almost no time, and returns how many it has.
  [[nodiscard]] std::uint64_t check(const rivno::Context& context) const {
    const rivno::View<const std::uint8_t> view = context.reads(bytes_);
    const auto [begin, end] = view.range();
    for (std::int64_t i = end - 1; i >= begin; i -= 1 + (end - begin) / 8) {
      if (view[i] != byte_at(i)) throw std::logic_error("an item's input is wrong");
    }
    return view.size();
  }

 private:
  static std::uint8_t byte_at(std::int64_t i) { return std::uint8_t(i ^ (i >> 8) ^ (i >> 16)); }

  [[nodiscard]] rivno::Blocks blocks(std::int64_t items, int holder, int ranks) const {
    if (holder >= 0) return {.ranks = {holder}};
    rivno::Blocks even;
    for (int rank = 1; rank < ranks; ++rank) {
      even.cuts.push_back(sizes_.bytes_before(items / ranks * rank + items % ranks * rank / ranks));
    }
    return even;
  }

  Sizes sizes_;
  rivno::Array<std::uint8_t> bytes_;
};

}  // namespace synthetic
