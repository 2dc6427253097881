// What comes of calling a Python function. To C++, its arguments and results are only bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <rivno/detail/archive.hpp>
#include <span>
#include <string_view>

namespace rivno::python {

using detail::Bytes;
using ByteView = std::span<const std::byte>;

/// Bytes whose copies share their memory.
struct SharedBytes {
  SharedBytes() = default;
  explicit SharedBytes(Bytes bytes) : owner(std::make_shared<Bytes>(std::move(bytes))) {}
  explicit SharedBytes(ByteView bytes) : SharedBytes(Bytes(bytes.begin(), bytes.end())) {}

  [[nodiscard]] ByteView view() const { return owner ? ByteView(*owner) : ByteView(); }

  template <class Archive>
  void save(Archive& archive) const {
    archive(std::uint64_t{view().size()}, cereal::binary_data(view().data(), view().size()));
  }
  template <class Archive>
  void load(Archive& archive) {
    std::uint64_t size = 0;
    archive(size);
    if constexpr (std::same_as<Archive, detail::Reader>) *this = SharedBytes(archive.take(size));
  }

  std::shared_ptr<Bytes> owner;
};

/// Checkpoints hold these numbers.
enum class Ending : std::uint8_t {
  returned,   ///< The bytes are the pickled result.
  raised,     ///< The bytes are the pickled exception.
  lost,       ///< The bytes are a text that says how the worker's process ended.
  timed_out,  ///< The bytes are a text too.
  cancelled,
};

struct Outcome {
  static Outcome of_text(Ending ending, std::string_view text) {
    return {ending, SharedBytes(std::as_bytes(std::span(text)))};
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(ending, bytes);
  }

  Ending ending = Ending::cancelled;
  SharedBytes bytes{};
};

template <class... Values>
Bytes encode(const Values&... values) {
  Bytes bytes;
  detail::Writer{bytes}(values...);
  return bytes;
}

template <class T>
T read(detail::Reader& reader) {
  T value{};
  reader(value);
  return value;
}

}  // namespace rivno::python
