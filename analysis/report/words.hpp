// Figures and names as a sentence shows them.
#pragma once

#include <string>
#include <string_view>

namespace report {

std::string percent(double share);
/// Such as "1.25 s" or "40 us".
std::string duration(double seconds);
std::string byte_size(double bytes);
/// Such as "1 item" or "2,000 items".
std::string counted(double count, std::string_view noun);

/// Lines of at most 100 columns. The first starts with `lead`, and the others with as many spaces.
std::string wrapped(std::string_view lead, const std::string& text);

}  // namespace report
