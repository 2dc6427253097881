#include <fmt/format.h>

#include <rivno/detail/guard.hpp>

#include "base/fixed_text.hpp"
#include "base/out_of_memory.hpp"

namespace rivno::detail {

std::string current_text() {
  try {
    throw;
  } catch (const OutOfMemory& error) {
    return error.what();
  } catch (const std::bad_alloc& error) {
    return fmt::format("{} ({})", OutOfMemory::plain_text, error.what());
  } catch (const std::exception& error) {
    return error.what();
  } catch (const std::string& text) {
    return text;
  } catch (const char* text) {
    return text;
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

void blame(const char* operation, std::string place) {
  try {
    throw;
  } catch (const OperatorError&) {
    throw;
  } catch (...) {
    throw OperatorError(operation, std::move(place), current_text());
  }
}

std::string describe(std::span<const Interval> sides) {
  FixedText text;
  write_sides(text, sides);
  return text.text();
}

std::string describe(Interval piece) { return describe(std::span(&piece, 1)); }

std::string name_cells(Interval cells, int owner) {
  FixedText text;
  write_cells(text, cells, owner);
  return text.text();
}

void write_sides(FixedText& text, std::span<const Interval> sides) {
  for (const Interval& side : sides)
    text.add("{}[{}, {})", &side == sides.data() ? "" : " x ", side.begin, side.end);
}

void write_cells(FixedText& text, Interval cells, int owner) {
  if (cells.size() == 1) return text.add("cell {} of rank {}", cells.begin, owner);
  text.add("one of the cells {} to {} of rank {}", cells.begin, cells.end - 1, owner);
}

}  // namespace rivno::detail
