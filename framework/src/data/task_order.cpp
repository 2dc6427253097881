#include "task_order.hpp"

#include <algorithm>
#include <ranges>

#include "arrays/source.hpp"

namespace rivno::detail {

std::optional<std::vector<Need>> needs_of(const Submission& submission) {
  try {
    std::vector<Need> needs;
    if (submission.list_needs(needs)) return needs;
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // It throws again in the job, for every rank to see.
  }
  return std::nullopt;
}

void TaskOrder::add(CallId call, std::optional<std::vector<Need>> needs,
                    std::vector<CallId>& after) {
  if (needs && needs->empty()) return;
  const bool writes = !needs || std::ranges::any_of(*needs, [](const Need& need) {
    return need.access != Access::read;
  });
  // An older task of unknown needs follows all before it, so the search can end there.
  CallId first = 0;
  for (const auto& [older, others] : std::views::reverse(writers_)) {
    if (!needs || !others || find_conflict(*needs, *others)) after.push_back(older);
    if (others) continue;
    first = older;
    break;
  }
  for (auto reader = readers_.lower_bound(first); writes && reader != readers_.end(); ++reader) {
    if (!needs || find_conflict(*needs, *reader->second)) after.push_back(reader->first);
  }
  (writes ? writers_ : readers_).emplace(call, std::move(needs));
}

void TaskOrder::end(CallId call) {
  readers_.erase(call);
  writers_.erase(call);
}

}  // namespace rivno::detail
