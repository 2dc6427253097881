#include "compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <rivno/error.hpp>

#include "balancer/core/random.hpp"

namespace rivno::detail {
namespace {

template <class T>
T token_as(const Token& token) {
  T value{};
  std::memcpy(&value, token.bytes.data(), std::min(sizeof value, token.bytes.size()));
  return value;
}

double real_of(const Token& token) {
  return token.bytes.size() == sizeof(float) ? token_as<float>(token) : token_as<double>(token);
}

std::int64_t signed_of(const Token& token) {
  const std::size_t spare_bits = 64 - 8 * token.bytes.size();
  return static_cast<std::int64_t>(token_as<std::uint64_t>(token) << spare_bits) >> spare_bits;
}

bool is_real(const Token& token) {
  if (token.mark != Mark::guess) return token.mark == Mark::real;
  return looks_real(real_of(token));
}

bool counts_as_real(const Token& token) { return token.mark >= Mark::real; }

double number_of(const Token& token) {
  if (is_real(token)) return real_of(token);
  if (token.mark == Mark::signed_whole) return static_cast<double>(signed_of(token));
  return static_cast<double>(token_as<std::uint64_t>(token));
}

bool are_alike(const Token& one, const Token& other, const Tolerance& tolerance,
               std::size_t reals_before) {
  if (one.mark != other.mark || one.bytes.size() != other.bytes.size()) return false;
  if (std::ranges::equal(one.bytes, other.bytes)) return true;
  if (!is_real(one) || !is_real(other)) return false;
  const bool is_float = one.bytes.size() == sizeof(float);
  const double usual = reals_before < tolerance.sizes.size() ? tolerance.sizes[reals_before] : 0;
  return are_close(real_of(one), real_of(other),
                   is_float ? tolerance_of_float(tolerance.share) : tolerance.share,
                   std::max(usual, tolerance.least_size));
}

std::string letters_of(const Token& token, std::size_t focus) {
  constexpr std::size_t most_letters = 60;
  const std::string_view all(reinterpret_cast<const char*>(token.bytes.data()), token.bytes.size());
  const std::size_t first = focus < most_letters ? 0 : focus - most_letters / 2;
  return fmt::format("{}{:?}{}", first > 0 ? "..." : "", all.substr(first, most_letters),
                     first + most_letters < all.size() ? "..." : "");
}

std::string word_of(const Token& token, std::size_t letter) {
  if (token.mark == Mark::unseen) return "?";
  if (token.mark == Mark::letter) return letters_of(token, letter);
  if (token.mark == Mark::signed_whole) return fmt::to_string(signed_of(token));
  if (!is_real(token)) return fmt::to_string(token_as<std::uint64_t>(token));
  return token.bytes.size() == sizeof(float) ? fmt::to_string(token_as<float>(token))
                                             : fmt::to_string(token_as<double>(token));
}

constexpr std::size_t most_tokens_shown = 32;

std::size_t count_tokens(ValueTreeView tree) {
  std::size_t count = 0;
  Token token;
  for (Tokens tokens(tree); tokens.next(token);) ++count;
  return count;
}

/// Of a long one: its start, its end, and what is near token `focus`.
std::string text_around(ValueTreeView tree, std::size_t focus, std::size_t letter) {
  const std::size_t count = count_tokens(tree);
  std::string text;
  std::string closers;
  bool follows = false;
  bool was_shown = true;
  Tokens tokens(tree);
  Token token;
  for (std::size_t i = 0; tokens.next(token); ++i) {
    const bool opens = token.mark == Mark::group || token.mark == Mark::list;
    const bool closes = token.mark == Mark::end;
    const bool is_shown =
        count <= most_tokens_shown || i < 8 || i + 3 >= count || (i + 5 >= focus && i <= focus + 5);
    if (is_shown || was_shown) {
      if (follows && !(is_shown && closes)) text += ", ";
      follows = !is_shown || !opens;
      if (!is_shown) {
        text += "...";
      } else if (opens) {
        text += token.mark == Mark::list ? '[' : '{';
      } else if (closes) {
        text += closers.empty() ? '}' : closers.back();
      } else {
        text += word_of(token, i == focus ? letter : 0);
      }
    }
    was_shown = is_shown;
    if (opens) closers += token.mark == Mark::list ? ']' : '}';
    if (closes && !closers.empty()) closers.pop_back();
  }
  return text.empty() ? "nothing" : text;
}

}  // namespace

bool looks_real(double word) {
  return std::bit_cast<std::uint64_t>(word) == 0 ||
         (std::abs(word) > 1e-30 && std::abs(word) < 1e30);
}

double tolerance_of_float(double tolerance) {
  return std::max(tolerance, std::min(1e5 * tolerance, 1e-4));
}

bool are_close(double one, double other, double share, double least_size) {
  if (!std::isfinite(one) || !std::isfinite(other)) {
    return one == other || (std::isnan(one) && std::isnan(other));
  }
  return std::abs(one - other) <= share * std::max({std::abs(one), std::abs(other), least_size});
}

void Tolerance::widen_to(ValueTreeView operand) {
  // Beyond this, a value is likely to stand for "none yet" in a minimum or a maximum.
  constexpr double largest_size = 1e18;
  Token token;
  std::size_t i = 0;
  for (Tokens tokens(operand); tokens.next(token);) {
    if (!counts_as_real(token)) continue;
    if (i == sizes.size()) sizes.push_back(0);
    const double size = is_real(token) ? std::abs(real_of(token)) : 0;
    if (size < largest_size) sizes[i] = std::max(sizes[i], size);
    ++i;
  }
}

void Tolerance::widen_to_largest(ValueTreeView operand) {
  widen_to(operand);
  if (!sizes.empty()) least_size = std::ranges::max(sizes);
}

std::optional<Difference> difference_of(ValueTreeView one, ValueTreeView other,
                                        const Tolerance& tolerance) {
  if (one.size() == other.size() &&
      (one.empty() || std::memcmp(one.data(), other.data(), one.size()) == 0)) {
    return std::nullopt;
  }
  std::array<Tokens, 2> tokens{Tokens(one), Tokens(other)};
  Token a;
  Token b;
  std::vector<std::size_t> indices{0};
  std::size_t focus = 0;
  for (std::size_t reals = 0;; ++focus) {
    const bool one_goes_on = tokens[0].next(a);
    const bool other_goes_on = tokens[1].next(b);
    if (!one_goes_on && !other_goes_on) return std::nullopt;
    if (one_goes_on != other_goes_on) {
      a = b = {};
      break;
    }
    if (!are_alike(a, b, tolerance, reals)) break;
    reals += counts_as_real(a) ? 1 : 0;
    if (a.mark == Mark::end && indices.size() > 1) indices.pop_back();
    if (a.mark == Mark::group || a.mark == Mark::list) {
      indices.push_back(0);
    } else {
      ++indices.back();
    }
  }
  const auto letter =
      static_cast<std::size_t>(std::ranges::mismatch(a.bytes, b.bytes).in1 - a.bytes.begin());
  Difference found{text_around(one, focus, letter), text_around(other, focus, letter), "",
                   a.mark == b.mark && is_real(a) && is_real(b)};
  found.is_slight = found.is_in_real && are_alike(a, b, {1e-2}, 0);
  if (std::max(count_tokens(one), count_tokens(other)) > most_tokens_shown) {
    found.place = "at ";
    for (std::size_t level = indices.size() > 1 ? 1 : 0; level < indices.size(); ++level) {
      found.place += fmt::format("[{}]", indices[level]);
    }
  }
  return found;
}

std::string text_of(ValueTreeView tree) { return text_around(tree, 0, 0); }

bool has_mark(ValueTreeView tree, Mark mark, std::size_t width) {
  Token token;
  for (Tokens tokens(tree); tokens.next(token);) {
    if (token.mark == mark && token.bytes.size() == width) return true;
  }
  return false;
}

ValueTree abridge(ValueTreeView tree) {
  const std::size_t all_tokens = count_tokens(tree);
  std::array<double, 8> sums{};
  std::uint64_t numbers = 0;
  Digest digest;
  Tokens tokens(tree);
  Token token;
  for (std::size_t i = 0; tokens.next(token); ++i) {
    digest.hash = scramble(digest.hash + static_cast<std::uint64_t>(token.mark) + 1);
    if (token.mark == Mark::letter) digest.add(token.bytes);
    if (token.mark <= Mark::letter) continue;
    ++numbers;
    const double number = number_of(token);
    sums.at(i * sums.size() / all_tokens) += number;
    if (!std::isnan(number)) digest.hash ^= token_as<std::uint64_t>(token);
  }
  ValueTreeBuilder summary;
  summary.enter(Viewer::Nest::group, nullptr, nullptr);
  summary.add(&numbers, shape_of<std::uint64_t>, 1);
  summary.add(&sums, shape_of<decltype(sums)>, 1);
  summary.add(&digest.hash, shape_of<std::uint64_t>, 1);
  summary.leave();
  return std::move(summary.tree);
}

ValueTree shorten(ValueTree tree) {
  constexpr std::size_t most_bytes = 4096;
  if (tree.size() <= most_bytes) return tree;
  ValueTree abridged = abridge(tree);
  Token token;
  for (Tokens tokens(tree); tokens.next(token);) {
    if (!counts_as_real(token)) continue;
    // The checksum stands just before the mark that ends the value tree.
    std::fill_n(abridged.end() - 1 - sizeof(std::uint64_t), sizeof(std::uint64_t), std::byte{0});
    break;
  }
  return abridged;
}

void require_identity(const void* value, const void* twice, const Shape& shape) {
  if (std::memcmp(value, twice, shape.bytes) == 0) return;
  std::array builders{ValueTreeBuilder(), ValueTreeBuilder()};
  builders[0].add(value, shape, 1);
  builders[1].add(twice, shape, 1);
  if (const auto found = difference_of(builders[0].tree, builders[1].tree, {})) {
    throw Error(fmt::format(
        "a gpu::Reduction must start from an identity, which changes nothing in a merge, but {} "
        "merged with itself is {}; start from the identity, and merge {} into the result",
        found->one, found->other, found->one));
  }
}

bool is_all_zero(ValueTreeView tree) {
  Token token;
  for (Tokens tokens(tree); tokens.next(token);) {
    if (std::ranges::any_of(token.bytes, [](std::byte byte) { return byte != std::byte{0}; })) {
      return false;
    }
  }
  return true;
}

}  // namespace rivno::detail
