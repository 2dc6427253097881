#include <fmt/core.h>

#include <rivno/detail/guard.hpp>

namespace rivno::detail {

std::string current_text() {
  try {
    throw;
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

}  // namespace rivno::detail
