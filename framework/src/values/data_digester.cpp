#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/core/demangle.hpp>
#include <cctype>
#include <cmath>
#include <cstring>
#include <numeric>
#include <rivno/detail/data_digester.hpp>

#include "balancer/core/random.hpp"
#include "base/hash.hpp"
#include "compare.hpp"

namespace rivno::detail {
namespace {

/// It rises with the number, by one from each double to the next.
double place_among_doubles(double value) {
  if (std::isnan(value)) return 0x1p63;
  return std::copysign(static_cast<double>(std::bit_cast<std::int64_t>(std::abs(value))), value);
}

/// From 1 to 2 with either sign, so that numbers which change places change their sum.
double weight_of(std::uint64_t key) {
  const double part =
      static_cast<double>(static_cast<std::int64_t>(key * 0x9e3779b97f4a7c15)) * 0x1p-63;
  return part + std::copysign(1.0, part);
}

/// Returns the sum that the next number belongs to.
double& open_block(RealsDigest& reals) {
  constexpr std::size_t most_blocks = 1024;
  std::vector<double>& sums = reals.block_sums;
  if (reals.count < sums.size() * reals.block_length) return sums.back();
  if (sums.size() == most_blocks) {
    for (std::size_t i = 0; i < most_blocks / 2; ++i) sums[i] = sums[2 * i] + sums[2 * i + 1];
    sums.resize(most_blocks / 2);
    reals.block_length *= 2;
  }
  return sums.emplace_back();
}

template <class Real>
void add_to(RealsDigest& reals, std::span<const Real> values) {
  reals.hash = hash_bytes(std::as_bytes(values), reals.hash);
  while (!values.empty()) {
    double& block = open_block(reals);
    // Short sums round less.
    const std::size_t count = std::min<std::size_t>(values.size(), 64 - reals.count % 64);
    double sum = 0;
    for (std::size_t i = 0; i < count; ++i) {
      sum += weight_of(reals.count + i) * place_among_doubles(values[i]);
    }
    block += sum;
    reals.count += count;
    values = values.subspan(count);
  }
}

/// The last identifier of GCC's "(& unmade<T>.value.T::name); ..." or of Clang's "&unmade.name]".
std::string_view identifier_in(std::string_view spelling) {
  spelling = spelling.substr(0, std::min(spelling.rfind("; std::string_view"), spelling.size()));
  spelling = spelling.substr(0, spelling.find_last_not_of(")]") + 1);
  const std::string_view name = spelling.substr(spelling.find_last_of(":.> &") + 1);
  return name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) != 0 ? "" : name;
}

std::string text_of(std::span<const MemberName> path) {
  std::string phrase;
  std::string members;
  std::string type;
  for (const MemberName& name : path) {
    if (name.phrase != nullptr) phrase = name.phrase;
    if (name.type == nullptr) continue;
    const std::string_view identifier = identifier_in(name.spelling);
    members += members.empty() ? "" : ".";
    members += identifier.empty() ? fmt::format("#{}", name.place + 1) : std::string(identifier);
    type = identifier.empty() ? " (" + boost::core::demangle(name.type->name()) + ")" : "";
  }
  if (members.empty()) return phrase.empty() ? "its data" : phrase;
  return fmt::format("member {}{}{}", members, type, phrase.empty() ? "" : " of " + phrase);
}

}  // namespace

bool DataDigester::begin_member(MemberDigest::Form form, std::uint64_t value,
                                std::uint64_t length) {
  if (mode == Mode::names) {
    names.push_back(text_of(path_));
    return false;
  }
  members.push_back({form, value, length});
  return true;
}

void DataDigester::add_exact(std::span<const std::byte> bytes) {
  members.back().value = hash_bytes(bytes, members.back().value);
}

void DataDigester::add_reals(std::span<const double> values) {
  add_to(members.back().reals[0], values);
}

void DataDigester::add_reals(std::span<const float> values) {
  add_to(members.back().reals[1], values);
}

void DataDigester::add_characters(std::span<const char> array) {
  const auto end = std::ranges::find_if(array, [](unsigned char letter) { return letter < '\t'; });
  const bool is_text = end != array.begin() && end != array.end() && *end == '\0';
  add_exact(std::as_bytes(is_text ? std::span(array.begin(), end) : array));
}

void DataDigester::add_words(std::span<const std::byte> bytes, bool may_hold_doubles) {
  if (!may_hold_doubles) return add_exact(bytes);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(double)) {
    double word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    looks_real(word) ? add_reals({&word, 1}) : add_exact(bytes.subspan(at, sizeof word));
  }
}

// Elements are added up, which any order does alike.
void DataDigester::end_unordered() {
  const MemberDigest element = std::move(members.back());
  members.pop_back();
  members.back().value += scramble(element.value + 1);
  for (std::size_t kind = 0; kind < element.reals.size(); ++kind) {
    const RealsDigest& part = element.reals.at(kind);
    if (part.count == 0) continue;
    RealsDigest& sum = members.back().reals.at(kind);
    sum.block_sums = {std::reduce(sum.block_sums.begin(), sum.block_sums.end()) +
                      weight_of(element.value) *
                          std::reduce(part.block_sums.begin(), part.block_sums.end())};
    sum.count += part.count;
    sum.block_length = std::bit_ceil(std::max<std::uint64_t>(sum.count, 64));
    sum.hash += scramble(part.hash + element.value);
  }
}

}  // namespace rivno::detail
