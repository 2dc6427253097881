// What programs and the tool ask of a file's name before long work that ends in writing it.
#pragma once

#include <optional>
#include <string>

namespace rivno::detail {

/// Whether writing one would destroy the other. They need not exist yet. It is false for pipes and
/// devices, which have nothing to lose, and for an empty name.
bool is_same_file(const std::string& one, const std::string& other);

/// The system's reason, or nothing if the file can be written. It leaves the file as it is.
std::optional<std::string> why_unwritable(const std::string& path);

}  // namespace rivno::detail
