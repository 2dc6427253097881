// Text that is put together with no allocation, as in a signal handler.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace rivno::detail {

/// What does not fit is cut off.
class FixedText {
 public:
  template <class... Values>
  void add(fmt::format_string<Values...> form, Values&&... values) {
    const std::size_t room = letters_.size() - size_;
    const auto made =
        fmt::format_to_n(letters_.data() + size_, room, form, std::forward<Values>(values)...);
    size_ += std::min(made.size, room);
  }

  [[nodiscard]] std::string_view view() const {
    return {letters_.data(), std::min(size_, letters_.size())};
  }
  [[nodiscard]] std::string text() const { return std::string(view()); }

 private:
  std::size_t size_ = 0;
  std::array<char, 312> letters_{};
};

}  // namespace rivno::detail
