// A trace as CSV, as a summary and as a page.
#pragma once

#include <string>

#include "trace.hpp"

namespace flows {

std::string matrix_text(const Trace& trace, double ReceiverRange::* amount);
std::string summary_of(const Trace& trace, bool as_json);
/// `path` is the trace's, for the title.
std::string page_of(const Trace& trace, const std::string& path);

}  // namespace flows
