// Allocations and loads that fail where a test says. It replaces the program's `operator new`.
#pragma once

#include <cereal/types/vector.hpp>
#include <cstdint>
#include <vector>

namespace planted {

/// Only allocations of this size or more fail.
inline constexpr std::size_t large_bytes = 1 << 16;

/// While it lives, this process's large allocation or `Bulky::load` of that number fails. The first
/// has number 1, and 0 is none.
class Failure {
 public:
  enum class Of : std::uint8_t { allocation, load };

  Failure(Of what, int number);
  Failure(const Failure&) = delete;
  Failure& operator=(const Failure&) = delete;
  ~Failure();
};

void count_load();

/// A value with a `load` of its own, and of any size.
struct Bulky {
  template <class Archive>
  void save(Archive& archive) const {
    archive(sum, ballast);
  }
  template <class Archive>
  void load(Archive& archive) {
    count_load();
    archive(sum, ballast);
  }

  std::int64_t sum = 0;
  std::vector<char> ballast{};
};

}  // namespace planted
