#include "result_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness.hpp"

namespace rivno::detail {
namespace {

constexpr std::size_t most_whole_bytes = 512;

/// A node with many children stands for a chain of splits, so a path may end among them.
std::string piece_at(Work& work, const std::string& path) {
  if (path.find('#') != std::string::npos) return "a deep one";
  std::vector<Piece> parts;
  Piece piece = work.root();
  while (piece.path.text() != path && work.try_split(piece, parts)) {
    const auto next = std::ranges::find_if(
        parts, [&](const Piece& part) { return path.starts_with(part.path.text()); });
    if (next == parts.end()) return "the last children of " + text_of_piece(work, piece);
    piece = std::move(*next);
  }
  return text_of_piece(work, piece);
}

}  // namespace

void trim_entries(std::vector<LogEntry>& entries, std::size_t budget_bytes) {
  std::sort(entries.begin(), entries.end(),
            [](const LogEntry& one, const LogEntry& other) { return one.rank() < other.rank(); });
  std::size_t bytes = 0;
  const auto spills = [&](const LogEntry& entry) {
    return (bytes += entry.file_bytes()) > budget_bytes;
  };
  entries.erase(std::ranges::find_if(entries, spills), entries.end());
}

ResultLog::ResultLog(const RecordedRun& run, double tolerance)
    : tolerance_(tolerance), compares_(true), least_items_(UINT64_MAX) {
  for (const LogEntry& entry : run.entries) {
    recorded_.push_back(&entry);
    least_items_ = std::min<std::uint64_t>(least_items_, entry.items);
  }
  std::ranges::sort(recorded_, {}, &LogEntry::name);
}

void ResultLog::add(LogEntry entry, const std::function<ValueTree()>& make,
                    const std::function<std::string()>& name) {
  if (entry.items < least_items_.load(std::memory_order_relaxed) && entry.path.depth() > 0) return;
  const auto recorded = std::ranges::lower_bound(recorded_, entry.name(), {}, &LogEntry::name);
  if (compares_ && (recorded == recorded_.end() || (*recorded)->name() != entry.name())) return;
  entry.value = make();
  entry.is_abridged =
      entry.value.size() > most_whole_bytes || (compares_ && (*recorded)->is_abridged);
  if (entry.is_abridged) entry.value = abridge(entry.value);
  compares_ ? compare(entry, **recorded, name) : keep(std::move(entry));
}

void ResultLog::keep(LogEntry entry) {
  const std::lock_guard lock(mutex_);
  bytes_ += entry.file_bytes();
  entries_.push_back(std::move(entry));
  if (bytes_ < 2 * budget_bytes_) return;
  trim_entries(entries_, budget_bytes_);
  bytes_ = budget_bytes_;
  // There is no room for all pieces of the last one's size.
  least_items_ = entries_.back().items + 1;
}

void ResultLog::compare(const LogEntry& entry, const LogEntry& recorded,
                        const std::function<std::string()>& name) {
  std::optional<Difference> found = difference_of(recorded.value, entry.value, {tolerance_});
  if (!found && recorded.items != entry.items) {
    const auto text = [](const LogEntry& some) {
      return fmt::format("{}, of {} items or leaves", text_of(some.value), some.items);
    };
    found = {text(recorded), text(entry), ""};
  }
  const std::lock_guard lock(mutex_);
  ++outcome_.coverage.pieces;
  if (!found) return;
  constexpr std::array laws{"a piece's result must equal the recorded one",
                            "what a piece writes must equal what was recorded",
                            "the final bound must equal the recorded one"};
  Violation violation{laws.at(static_cast<std::size_t>(entry.of)), name ? name() : "",
                      entry.path.text(), entry.items, evidence_of(*found, "recorded", "now")};
  if (entry.is_abridged) {
    violation.evidence +=
        "  a long value is shown as {numbers, {their sums in eighths}, checksum},\n"
        "  and must have the same bits whatever the tolerance\n";
  }
  outcome_.add(std::move(violation));
}

std::vector<LogEntry> ResultLog::take_entries() {
  trim_entries(entries_, budget_bytes_);
  return std::move(entries_);
}

CheckResults ResultLog::take_results(Work& work) {
  std::optional<Violation>& violation = outcome_.violation;
  if (violation && violation->piece.empty()) violation->piece = piece_at(work, violation->path);
  return std::move(outcome_);
}

}  // namespace rivno::detail
