#include <fmt/format.h>

#include <rivno/detail/guard.hpp>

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

std::string describe(Interval piece) { return fmt::format("[{}, {})", piece.begin, piece.end); }

std::string name_cells(Interval cells, int owner) {
  if (cells.size() == 1) return fmt::format("cell {} of rank {}", cells.begin, owner);
  return fmt::format("one of the cells {} to {} of rank {}", cells.begin, cells.end - 1, owner);
}

}  // namespace rivno::detail
