// Notes which operator threw, and on which piece.
#pragma once

#include <cstddef>
#include <rivno/box.hpp>
#include <rivno/split_path.hpp>
#include <span>
#include <stdexcept>
#include <string>

namespace rivno::detail {

class FixedText;

struct OperatorError : std::runtime_error {
  OperatorError(const char* name, std::string where, const std::string& text)
      : std::runtime_error(text), operation(name), place(std::move(where)) {}

  const char* operation;
  std::string place;
};

/// The text of the exception that is being handled.
std::string current_text();

/// Throws the exception that is being handled again, as an OperatorError.
[[noreturn]] void blame(const char* operation, std::string place = {});

/// Such as "[0, 4) x [8, 16)".
std::string describe(std::span<const Interval> sides);
/// Such as "cell 7 of rank 2".
std::string name_cells(Interval cells, int owner);
// The same two, with no allocation.
void write_sides(FixedText& text, std::span<const Interval> sides);
void write_cells(FixedText& text, Interval cells, int owner);

std::string describe(Interval piece);
template <std::size_t Dimensions>
std::string describe(const Box<Dimensions>& piece) {
  return describe(std::span<const Interval>(piece.sides));
}

template <class S>
inline constexpr bool is_built_in = std::is_same_v<S, Interval>;
template <std::size_t Dimensions>
inline constexpr bool is_built_in<Box<Dimensions>> = true;

template <class F>
decltype(auto) guarded(const char* operation, const F& call) {
  try {
    return call();
  } catch (...) {
    blame(operation);
  }
}

template <class S>
[[noreturn]] void blame(const char* operation, const S& piece, SplitPath path) {
  std::string place = "split path " + path.text();
  if constexpr (is_built_in<S>) place = "piece " + detail::describe(piece) + ", " + place;
  blame(operation, std::move(place));
}

template <class S, class F>
decltype(auto) guarded(const char* operation, const S& piece, SplitPath path, const F& call) {
  try {
    return call();
  } catch (...) {
    blame(operation, piece, path);
  }
}

}  // namespace rivno::detail
