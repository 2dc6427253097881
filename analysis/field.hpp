// A value in a JSON file. An error about it names its path, such as "runs[0].seconds".
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "command_line.hpp"

namespace files {

/// Shortens a name from the user's input, and replaces control characters that a terminal would
/// obey.
std::string printable(std::string_view name);

/// Each accessor throws `cli::UsageError` for a value of another kind.
class Field {
 public:
  Field(const nlohmann::json& top, const std::string& file)
      : top_(&top), value_(&top), file_(&file) {}

  [[nodiscard]] bool has(const char* name) const;
  Field operator[](const char* name) const;
  [[nodiscard]] std::vector<Field> list(std::size_t least = 0, std::size_t most = SIZE_MAX) const;

  /// A number from 0 to `most`. The default limit keeps every sum and product finite.
  [[nodiscard]] double number(double most = 1e30) const;
  /// A whole number below `count`.
  [[nodiscard]] int index(std::size_t count) const;
  [[nodiscard]] bool boolean() const;
  /// A string, after `printable`.
  [[nodiscard]] std::string text() const;

  /// An error that names the file and this value. `fault` ends the sentence, as "is missing" does.
  [[nodiscard]] cli::UsageError error(const std::string& fault) const;

 private:
  [[nodiscard]] Field inner(const nlohmann::json& value) const;
  /// Such as "runs[0].seconds". A file has millions of values, so only an error works this out.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] cli::UsageError error_at(const std::string& where, const std::string& fault) const;

  const nlohmann::json* top_;
  const nlohmann::json* value_;
  const std::string* file_;
  int depth_ = 0;
};

}  // namespace files
