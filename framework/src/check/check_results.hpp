// What a check has found on one rank, or on all.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>

namespace rivno::detail {

/// Something that should hold and does not, on one piece.
struct Violation {
  [[nodiscard]] bool is_smaller_than(const Violation& other) const {
    return std::tie(items, path) < std::tie(other.items, other.path);
  }
  template <class Archive>
  void serialize(Archive& archive) {
    archive(law, piece, path, items, evidence);
  }

  std::string law;
  std::string piece{};
  std::string path{};
  /// Where pieces have no size, its leaves.
  std::uint64_t items = 0;
  /// Whole lines.
  std::string evidence{};
};

/// What has been put to the test at least once.
enum class Tested : std::uint8_t {
  repeats,
  travels,
  parts,
  associative,
  commutative,
  ranges,
  /// Some bytes of a result could not be compared.
  partly,
};

struct Coverage {
  void mark(Tested what) { tested |= 1U << static_cast<unsigned>(what); }
  [[nodiscard]] bool has(Tested what) const {
    return (tested >> static_cast<unsigned>(what) & 1U) != 0;
  }
  void operator+=(const Coverage& other) {
    pieces += other.pieces;
    most_items = std::max(most_items, other.most_items);
    tested |= other.tested;
  }

  std::uint64_t pieces = 0;
  std::uint64_t most_items = 0;
  std::uint64_t tested = 0;
};

struct CheckResults {
  void add(Violation found) {
    if (!violation || found.is_smaller_than(*violation)) violation = std::move(found);
  }
  void add(CheckResults other) {
    coverage += other.coverage;
    if (other.violation) add(std::move(*other.violation));
    if (obstacle.empty()) obstacle = std::move(other.obstacle);
  }
  template <class Archive>
  void serialize(Archive& archive) {
    archive(coverage, violation, obstacle);
  }

  Coverage coverage;
  /// The smallest.
  std::optional<Violation> violation;
  /// Why a piece, or every piece, could not be checked.
  std::string obstacle;
};

}  // namespace rivno::detail
