#include "field.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

namespace files {
namespace {

std::optional<std::string> path_to(const nlohmann::json* goal, const nlohmann::json& from,
                                   int depth) {
  if (&from == goal) return "";
  if (depth == 0 || !from.is_structured()) return std::nullopt;
  for (const auto& item : from.items()) {
    if (const auto rest = path_to(goal, item.value(), depth - 1)) {
      return (from.is_array() ? '[' + item.key() + ']' : '.' + item.key()) + *rest;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string printable(std::string_view name) {
  constexpr std::size_t most_bytes = 200;
  std::string text;
  for (const unsigned char byte : name) {
    const bool continues_letter = (byte & 0xc0) == 0x80;
    if (text.size() >= most_bytes && (!continues_letter || text.size() > most_bytes + 3)) {
      return text + "...";
    }
    if (continues_letter && byte < 0xa0 && text.ends_with('\xc2')) {
      text.back() = '?';
    } else {
      text += byte < ' ' || byte == 0x7f ? '?' : char(byte);
    }
  }
  return text;
}

bool Field::has(const char* name) const { return value_->contains(name); }

Field Field::operator[](const char* name) const {
  if (!value_->is_object()) throw error("must be an object");
  if (!has(name)) throw error_at(depth_ == 0 ? name : path() + '.' + name, "is missing");
  return inner((*value_)[name]);
}

std::vector<Field> Field::list(std::size_t least, std::size_t most) const {
  if (!value_->is_array()) throw error("must be a list");
  if (value_->size() < least) throw error(fmt::format("must have {} or more entries", least));
  if (value_->size() > most) throw error(fmt::format("is past the limit of {} entries", most));
  std::vector<Field> fields;
  fields.reserve(value_->size());
  for (const nlohmann::json& entry : *value_) fields.push_back(inner(entry));
  return fields;
}

double Field::number(double most) const {
  // A difference of two times may round to a little below 0.
  constexpr double rounding = 1e-6;
  if (!value_->is_number() || *value_ < -rounding || *value_ > most + rounding) {
    throw error(fmt::format("must be a number from 0 to {}", most));
  }
  return std::clamp(value_->get<double>(), 0.0, most);
}

int Field::index(std::size_t count) const {
  const double value = value_->is_number() ? value_->get<double>() : -1;
  if (value < 0 || value >= double(count) || value != std::floor(value)) {
    throw error(fmt::format("must be a whole number from 0 to {}", count - 1));
  }
  return int(value);
}

bool Field::boolean() const {
  if (!value_->is_boolean()) throw error("must be true or false");
  return value_->get<bool>();
}

std::string Field::text() const {
  if (!value_->is_string()) throw error("must be a string");
  return printable(value_->get_ref<const std::string&>());
}

cli::UsageError Field::error(const std::string& fault) const { return error_at(path(), fault); }

Field Field::inner(const nlohmann::json& value) const {
  Field field = *this;
  field.value_ = &value;
  ++field.depth_;
  return field;
}

std::string Field::path() const {
  const std::string found = path_to(value_, *top_, depth_).value_or("");
  return found.starts_with('.') ? found.substr(1) : found;
}

cli::UsageError Field::error_at(const std::string& where, const std::string& fault) const {
  return cli::UsageError{fmt::format("cannot use '{}': {} {}", *file_, where, fault)};
}

}  // namespace files
