#include <rivno/detail/guard.hpp>
#include <rivno/detail/work.hpp>
#include <stdexcept>
#include <string_view>

#include "balancer/core/random.hpp"
#include "base/fixed_text.hpp"

namespace rivno::detail {

void Executor::walk(std::span<const Piece> /*pieces*/, StepCounter& /*counter*/, Opaque& /*total*/,
                    std::vector<Piece>& /*rest*/) {
  throw std::logic_error("this executor cannot walk a tree");
}

Opaque Executor::explore(Piece /*piece*/, Frontier& /*frontier*/) {
  throw std::logic_error("this executor cannot explore a tree");
}

void Work::stamp(std::span<const std::byte> bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  fingerprint = scramble(fingerprint) + std::hash<std::string_view>{}(text);
}

// By name, since `hash_code` may follow an address, and those differ between processes.
void Work::stamp(const std::type_info& type) {
  stamp(std::as_bytes(std::span(std::string_view(type.name()))));
}

std::string Work::name_items(const Piece& piece, Interval items) const {
  FixedText name;
  write_name(name, piece, items);
  return name.text();
}

void Work::write_name(FixedText& name, const Piece& piece, Interval items) const {
  if (items.size() == 1) return name.add("item {}", items.begin);
  if (items.size() > 1) return name.add("one of the items {} to {}", items.begin, items.end - 1);
  if (const std::span<const Interval> sides = sides_of(piece.value); !sides.empty()) {
    name.add("piece ");
    return write_sides(name, sides);
  }
  std::array<char, 64> room{};
  name.add("the piece at split path {}", piece.path.text_in(room));
}

std::string Work::name_piece(const Opaque& piece) const { return describe(sides_of(piece)); }

GpuList Work::list_gpus() const {
  return {{}, "this task has no GPU form, or the program was built without CUDA"};
}

GpuOffer Work::open_gpu(int /*number*/, Opaque& /*cache*/) { return {}; }

}  // namespace rivno::detail
