#include <charconv>
#include <rivno/split_path.hpp>

namespace rivno {

std::string SplitPath::text() const {
  std::array<char, 64> room{};
  return std::string(text_in(room));
}

std::string_view SplitPath::text_in(std::array<char, 64>& room) const {
  if (depth_ == 0) return "root";
  char* end = room.data();
  if (depth_ > 64) {
    constexpr int most_digits = 20;
    end = std::to_chars(end, end + most_digits, depth_).ptr;
    *end++ = '#';
    end = std::to_chars(end, end + most_digits, turns_, 16).ptr;
  } else {
    for (std::uint64_t bit = depth_; bit-- > 0;) *end++ = ((turns_ >> bit) & 1) != 0 ? 'R' : 'L';
  }
  return {room.data(), end};
}

}  // namespace rivno
