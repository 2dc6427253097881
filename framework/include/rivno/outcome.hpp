// What the sink of `Runtime::map` takes in order to be told of items that failed.
#pragma once

#include <optional>
#include <string>

namespace rivno {

template <class T>
struct Outcome {
  /// Empty when the item failed.
  std::optional<T> value;
  /// The exception's text, or how the item's process ended.
  std::string error;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(value, error);
  }
};

}  // namespace rivno
