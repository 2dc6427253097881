// What `rivno report` shows of its reports: on the terminal, as JSON, and on the page.
#pragma once

#include <string>
#include <vector>

#include "record.hpp"

namespace report {

std::string diagnosis_as_text(const std::vector<Report>& reports);
std::string diagnosis_as_json(const std::vector<Report>& reports);
/// The trace, unless its path is empty, is of the first report.
std::string page_of(const std::vector<Report>& reports, const std::string& trace_path);

}  // namespace report
