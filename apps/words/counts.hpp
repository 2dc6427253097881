// How often each word occurs. The table is two flat arrays, where a std::unordered_map has a node a
// word: it misses the cache less, and travels between ranks as two blocks of bytes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace words {

class Counts {
 public:
  using Counted = std::pair<std::string_view, std::uint64_t>;

  static constexpr std::size_t most_batch_words = 64;

  void add(std::string_view word, std::uint64_t times = 1);
  /// Faster than adding the words one by one, since their cache misses overlap.
  void add_batch(std::span<const std::string_view> batch);
  void absorb(Counts other);

  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] std::uint64_t distinct() const { return distinct_; }
  /// At most `count` words, with ties in the order of their bytes. Valid until the table changes.
  [[nodiscard]] std::vector<Counted> most_frequent(std::size_t count) const;

  /// The same words as often, in whatever order they came.
  bool operator==(const Counts& other) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(records_, slots_, total_, distinct_);
  }

 private:
  void insert(std::string_view word, std::uint64_t hash, std::uint64_t times);
  [[nodiscard]] std::string_view word_at(std::size_t place) const;
  [[nodiscard]] std::size_t place_after(std::size_t place) const;
  std::uint64_t& slot_for(std::string_view word, std::uint64_t hash);
  void grow();

  /// For each word its count, its length and then its bytes. The first has place 1.
  std::vector<std::uint64_t> records_{0};
  /// Open addressing. A slot is 0, or the top bits of a word's hash over its record's place.
  std::vector<std::uint64_t> slots_ = std::vector<std::uint64_t>(16);
  std::uint64_t total_ = 0;
  std::uint64_t distinct_ = 0;
};

}  // namespace words
