#include "held_records.hpp"

#include <algorithm>
#include <cmath>

namespace farm {

void HeldRecords::add(std::string record, double due) {
  bytes_ += record.size();
  by_due_time_.emplace(due, std::move(record));
}

void HeldRecords::write_due() {
  while (seconds_until_due() == 0) {
    std::string record = std::move(by_due_time_.extract(by_due_time_.begin()).mapped());
    bytes_ -= record.size();
    log_.append(std::move(record));
  }
}

double HeldRecords::seconds_until_due() const {
  if (by_due_time_.empty()) return INFINITY;
  return std::max(by_due_time_.begin()->first - cli::monotonic_seconds(), 0.0);
}

}  // namespace farm
