// A value as nested numbers of known kinds. It has no padding, and the entries of an unordered
// container are sorted, so equal values of any type that can travel have equal value trees.
#pragma once

#include <cstdint>
#include <map>
#include <rivno/detail/archive.hpp>
#include <span>
#include <vector>

namespace rivno::detail {

/// A value tree is a stream of these. A number's mark is followed by a width of one byte, a count
/// of four, and that many numbers. Record files hold value trees, so the values must never change.
enum class Mark : std::uint8_t {
  group,
  list,
  end,
  unseen,
  letter,
  signed_whole,
  unsigned_whole,
  real,
  /// From a class that hides its members. It is taken for a real number where it looks like one.
  guess,
};

using ValueTree = Bytes;

struct Token {
  Mark mark = Mark::end;
  /// Of a number; of letters, the whole run.
  std::span<const std::byte> bytes{};
};

/// Throws std::length_error where the value tree is malformed.
class Tokens {
 public:
  explicit Tokens(std::span<const std::byte> tree) : rest_(tree) {}

  /// False at the end.
  bool next(Token& token);

 private:
  std::span<const std::byte> take(std::size_t bytes);

  std::span<const std::byte> rest_;
  Mark mark_ = Mark::end;
  std::size_t width_ = 0;
  std::size_t left_in_run_ = 0;
};

/// From a file. Throws std::length_error where it is malformed.
ValueTree read_value_tree(Reader& reader);

struct Field {
  const Shape* shape;
  bool is_base;
  std::size_t offset = 0;
};

class FieldList {
 public:
  std::vector<Field> fields;
  /// Where the last field ends.
  std::size_t end = 0;
  /// The fields, laid out in the usual way, fill the struct.
  bool is_whole = false;
  /// They are its start, and there are too many to list.
  bool is_cut = false;
};

class ValueTreeBuilder final : public Viewer {
 public:
  /// `with_members` adds the plain members of each aggregate that has a `serialize`, whether that
  /// writes them or not.
  explicit ValueTreeBuilder(bool with_members = false) : with_members_(with_members) {}

  void enter(Nest nest, const void* value, const Shape* members) override;
  void leave() override;
  void add(const void* values, const Shape& shape, std::size_t count) override;

  ValueTree tree;

 private:
  struct Level {
    Nest nest;
    std::size_t start;
    const void* value;
    const Shape* members;
    /// Where each entry starts, in an unordered container.
    std::vector<std::size_t> entries{};
  };

  void begin_entry();
  void sort_entries(const Level& level);
  void put(Mark mark);
  void put_numbers(Mark mark, std::size_t width, const std::byte* first, std::size_t count);
  void put_values(const std::byte* first, const Shape& shape, std::size_t count);
  void put_value(const std::byte* value, const Shape& shape);
  void put_struct(const std::byte* value, const Shape& shape);
  void put_unlisted(const std::byte* value, const Shape& shape, std::size_t from,
                    std::size_t width);
  const FieldList& fields_of(const Shape& shape);

  bool with_members_;
  std::vector<Level> levels_;
  std::map<const Shape*, FieldList> fields_;
};

}  // namespace rivno::detail
