// A run's record as JSON, for `RunRecord::json` and for the report.
#pragma once

#include <nlohmann/json.hpp>
#include <rivno/run_record.hpp>

namespace rivno::detail {

using Json = nlohmann::ordered_json;

Json as_json(const RunRecord& run);

inline std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace rivno::detail
