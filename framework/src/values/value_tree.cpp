#include "value_tree.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "base/blocks.hpp"
#include "base/hash.hpp"

namespace rivno::detail {
namespace {

std::size_t aligned_up(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

bool is_possible(Mark mark, std::size_t width) {
  if (mark == Mark::letter) return width == 1;
  if (mark == Mark::real || mark == Mark::guess) return width == 4 || width == 8;
  return mark < Mark::real && std::has_single_bit(width) && width <= 8;
}

}  // namespace

void note_field(FieldList& list, const Shape& shape, bool is_base) {
  list.fields.push_back({&shape, is_base});
}

std::span<const std::byte> Tokens::take(std::size_t bytes) {
  if (bytes > rest_.size()) throw std::length_error("a value tree is cut short");
  return std::exchange(rest_, rest_.subspan(bytes)).first(bytes);
}

bool Tokens::next(Token& token) {
  while (left_in_run_ == 0) {
    if (rest_.empty()) return false;
    mark_ = static_cast<Mark>(take(1).front());
    token = {mark_};
    if (mark_ < Mark::letter) return true;
    width_ = static_cast<std::size_t>(take(1).front());
    if (!is_possible(mark_, width_)) throw std::length_error("a value tree is malformed");
    std::uint32_t count = 0;
    std::memcpy(&count, take(sizeof count).data(), sizeof count);
    if (mark_ == Mark::letter) {
      token.bytes = take(count);
      return true;
    }
    left_in_run_ = count;
  }
  --left_in_run_;
  token = {mark_, take(width_)};
  return true;
}

ValueTree read_value_tree(Reader& reader) {
  ValueTree tree = read_bytes(reader);
  Token token;
  for (Tokens tokens(tree); tokens.next(token);) {
  }
  return tree;
}

void ValueTreeBuilder::enter(Nest nest, const void* value, const Shape* members) {
  if (nest == Nest::length) {
    if (!levels_.empty()) tree[levels_.back().start] = static_cast<std::byte>(Mark::list);
  } else {
    begin_entry();
    if (!levels_.empty() && levels_.back().nest == Nest::heap) nest = Nest::unordered;
  }
  levels_.push_back({nest, tree.size(), value, members});
  if (nest != Nest::length) put(Mark::group);
}

void ValueTreeBuilder::leave() {
  const Level level = std::move(levels_.back());
  levels_.pop_back();
  if (level.nest == Nest::length) return;
  if (level.nest == Nest::unordered) sort_entries(level);
  if (with_members_ && level.members != nullptr && fields_of(*level.members).is_whole) {
    put_struct(static_cast<const std::byte*>(level.value), *level.members);
  }
  put(Mark::end);
}

void ValueTreeBuilder::add(const void* values, const Shape& shape, std::size_t count) {
  const auto* const first = static_cast<const std::byte*>(values);
  const Nest nest = levels_.empty() ? Nest::none : levels_.back().nest;
  if (nest == Nest::length) return;
  if (nest != Nest::unordered) return put_values(first, shape, count);
  for (std::size_t i = 0; i < count; ++i) {
    begin_entry();
    put_values(first + i * shape.bytes, shape, 1);
  }
}

void ValueTreeBuilder::begin_entry() {
  if (levels_.empty() || levels_.back().nest != Nest::unordered) return;
  levels_.back().entries.push_back(tree.size());
}

void ValueTreeBuilder::sort_entries(const Level& level) {
  if (level.entries.size() < 2) return;
  const ValueTree unsorted(tree.begin() + std::ptrdiff_t(level.entries.front()), tree.end());
  std::vector<std::string_view> entries;
  for (std::size_t i = 0; i < level.entries.size(); ++i) {
    const std::size_t end = i + 1 < level.entries.size() ? level.entries[i + 1] : tree.size();
    entries.emplace_back(
        reinterpret_cast<const char*>(&unsorted[level.entries[i] - level.entries.front()]),
        end - level.entries[i]);
  }
  std::sort(entries.begin(), entries.end());
  std::byte* to = &tree[level.entries.front()];
  for (const std::string_view entry : entries) {
    std::memcpy(to, entry.data(), entry.size());
    to += entry.size();
  }
}

void ValueTreeBuilder::put(Mark mark) { tree.push_back(static_cast<std::byte>(mark)); }

void ValueTreeBuilder::put_numbers(Mark mark, std::size_t width, const std::byte* first,
                                   std::size_t count) {
  do {
    const auto some = static_cast<std::uint32_t>(std::min<std::size_t>(count, UINT32_MAX));
    const std::size_t start = tree.size();
    tree.resize(start + 2 + sizeof some);
    tree[start] = static_cast<std::byte>(mark);
    tree[start + 1] = static_cast<std::byte>(width);
    std::memcpy(&tree[start + 2], &some, sizeof some);
    tree.insert(tree.end(), first, first + some * width);
    first += some * width;
    count -= some;
  } while (count > 0);
}

void ValueTreeBuilder::put_values(const std::byte* first, const Shape& shape, std::size_t count) {
  using Form = Shape::Form;
  if (shape.form <= Form::real && shape.bytes <= 8) {
    constexpr std::array marks{Mark::letter, Mark::signed_whole, Mark::unsigned_whole, Mark::real};
    return put_numbers(marks.at(static_cast<std::size_t>(shape.form)), shape.bytes, first, count);
  }
  for (std::size_t i = 0; i < count; ++i) put_value(first + i * shape.bytes, shape);
}

void ValueTreeBuilder::put_value(const std::byte* value, const Shape& shape) {
  using Form = Shape::Form;
  if (shape.form == Form::real && shape.bytes == sizeof(long double)) {
    long double wide = 0;
    std::memcpy(&wide, value, sizeof wide);
    const auto narrow = static_cast<double>(wide);
    put_numbers(Mark::real, sizeof narrow, reinterpret_cast<const std::byte*>(&narrow), 1);
  } else if (shape.form == Form::array) {
    put(Mark::group);
    put_values(value, *shape.element, shape.bytes / shape.element->bytes);
    put(Mark::end);
  } else if (shape.form == Form::optional) {
    put(Mark::list);
    if (const void* const content = shape.content(value)) {
      put_values(static_cast<const std::byte*>(content), *shape.element, 1);
    }
    put(Mark::end);
  } else if (shape.form != Form::empty) {
    put_struct(value, shape);
  }
}

void ValueTreeBuilder::put_struct(const std::byte* value, const Shape& shape) {
  // This also clears the spare bits beside a bit-field.
  Bytes cleared;
  if (shape.clear_padding != nullptr) {
    cleared.resize(shape.bytes + shape.alignment);
    const auto address = reinterpret_cast<std::uintptr_t>(cleared.data());
    std::byte* const copy = &cleared[aligned_up(address, shape.alignment) - address];
    std::memcpy(copy, value, shape.bytes);
    shape.clear_padding(copy);
    value = copy;
  }
  put(Mark::group);
  const FieldList& list = fields_of(shape);
  if (list.is_whole || list.is_cut) {
    for (const Field& field : list.fields) {
      if (field.shape->is_trivial) put_values(value + field.offset, *field.shape, 1);
    }
  }
  if (list.is_cut) {
    put_unlisted(value, shape, list.end, list.fields.back().shape->alignment);
  } else if (!list.is_whole) {
    put_unlisted(value, shape, 0, shape.alignment);
  }
  put(Mark::end);
}

void ValueTreeBuilder::put_unlisted(const std::byte* value, const Shape& shape, std::size_t from,
                                    std::size_t width) {
  width = std::min<std::size_t>(width, 8);
  if (!shape.is_trivial) return;
  if (shape.is_exact && shape.form != Shape::Form::unseen) {
    return put_numbers(Mark::unsigned_whole, width, value + from, (shape.bytes - from) / width);
  }
  std::size_t end = shape.bytes;
  // After a long array, any padding is likely to be in the last word.
  if (shape.clear_padding == nullptr) end = from == 0 ? 0 : std::max(from, end - shape.alignment);
  put_numbers(width < 4 ? Mark::unsigned_whole : Mark::guess, width, value + from,
              (end - from) / width);
  if (end < shape.bytes) put(Mark::unseen);
}

const FieldList& ValueTreeBuilder::fields_of(const Shape& shape) {
  const auto [known, is_new] = fields_.try_emplace(&shape);
  FieldList& list = known->second;
  if (!is_new || shape.list_fields == nullptr) return list;
  shape.list_fields(list);
  bool is_usual = true;
  for (Field& field : list.fields) {
    const Shape& own = *field.shape;
    if (field.is_base && own.form == Shape::Form::empty) continue;
    // A compiler may put later fields in a base's padding.
    if (field.is_base) is_usual &= own.is_exact || fields_of(own).end == own.bytes;
    field.offset = aligned_up(list.end, own.alignment);
    list.end = field.offset + own.bytes;
  }
  const bool is_full = list.fields.size() >= Shape::most_fields;
  list.is_cut = is_usual && is_full && list.end < shape.bytes;
  list.is_whole = is_usual && aligned_up(list.end, shape.alignment) == shape.bytes;
  return list;
}

Digest digest_of_contents(const std::function<void(Writer&)>& write) {
  ValueTreeBuilder builder;
  Writer writer(builder);
  write(writer);
  return {hash_bytes(builder.tree)};
}

}  // namespace rivno::detail
