// What the sink of `Runtime::map` takes in order to be told of items that threw.
#pragma once

#include <optional>
#include <string>

namespace rivno {

template <class T>
struct Outcome {
  /// Empty when the item threw.
  std::optional<T> value;
  /// The exception's text.
  std::string error;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(value, error);
  }
};

}  // namespace rivno
