#include "admission_queue.hpp"

namespace rivno::detail {

CallId AdmissionQueue::add(Admission admission_mode, std::span<const CallId> after) {
  const CallId call = next_++;
  Entry& entry = calls_[call];
  entry.admission_mode = admission_mode;
  for (const CallId older : after) {
    const auto unfinished = calls_.find(older);
    if (unfinished == calls_.end()) continue;
    unfinished->second.dependants.push_back(call);
    ++entry.awaited;
  }
  if (entry.awaited == 0) ready_.insert(call);
  if (admission_mode == Admission::alone) alone_.insert(call);
  return call;
}

std::optional<CallId> AdmissionQueue::start_next() {
  if (ready_.empty()) return std::nullopt;
  const auto is_barred = [&](CallId call) { return !alone_.empty() && call >= *alone_.begin(); };
  const CallId oldest = *ready_.begin();
  const CallId newest = *ready_.rbegin();
  const bool is_first = oldest == calls_.begin()->first;
  if (alone_.contains(oldest) ? is_first : !is_barred(oldest) && (open_ < room_ || is_first)) {
    return start(oldest);
  }
  if (!is_barred(newest) && calls_.at(newest).admission_mode == Admission::urgent)
    return start(newest);
  return std::nullopt;
}

CallId AdmissionQueue::start(CallId call) {
  ready_.erase(call);
  ++open_;
  return call;
}

void AdmissionQueue::end(CallId call) {
  const auto ended = calls_.extract(call);
  for (const CallId dependant : ended.mapped().dependants) {
    if (--calls_.at(dependant).awaited == 0) ready_.insert(dependant);
  }
  alone_.erase(call);
  --open_;
}

}  // namespace rivno::detail
