#include <rivno/split_path.hpp>
#include <sstream>

namespace rivno {

std::string SplitPath::text() const {
  if (depth_ == 0) return "root";
  std::ostringstream out;
  if (depth_ > 64) {
    out << depth_ << '#' << std::hex << turns_;
  } else {
    for (std::uint64_t bit = depth_; bit-- > 0;) out << (((turns_ >> bit) & 1) != 0 ? 'R' : 'L');
  }
  return out.str();
}

}  // namespace rivno
