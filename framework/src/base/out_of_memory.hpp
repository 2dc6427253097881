// A failed allocation, in words that tell a user what it was for.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <new>
#include <string_view>

namespace rivno::detail {

class OutOfMemory final : public std::bad_alloc {
 public:
  static constexpr std::string_view plain_text = "memory ran out";

  /// `purpose` is such as "receiving a message of". It allocates nothing.
  OutOfMemory(std::string_view purpose, std::uint64_t bytes) {
    fmt::format_to_n(text_.data(), text_.size() - 1, "{} while {} {} bytes", plain_text, purpose,
                     bytes);
  }

  [[nodiscard]] const char* what() const noexcept override { return text_.data(); }

 private:
  std::array<char, 128> text_{};
};

}  // namespace rivno::detail
