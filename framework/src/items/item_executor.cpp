#include "item_executor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <rivno/detail/running_items.hpp>

namespace rivno::detail {
namespace {

class ItemExecutor final : public Executor {
 public:
  explicit ItemExecutor(ItemGuard& guard) : guard_(guard), stream_(*guard.work.row_stream()) {
    if (guard.options.isolate) {
      child_.emplace(guard.server(), guard.work,
                     ItemProcess::TimeLimit{guard.options.item_timeout});
    } else {
      plain_ = stream_.open_plain(nullptr);
    }
  }

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      rest_ = stream_.items_of(piece);
      // It computes a piece without suspects at its usual speed.
      if (plain_ && guard_.options.retries == 0 && guard_.verdicts_on(rest_).empty()) {
        plain_->row_meter = row_meter;
        plain_->compute({&piece, 1}, results);
        continue;
      }
      rows_ = stream_.result_at(rest_.begin, nullptr);
      failures_ = 0;
      while (rest_.size() > 0 && bytes_left() > 0 && !shared().wants_no_more()) go_on(piece);
      if (rest_.size() > 0 && bytes_left() == 0) row_meter->rest = stream_.part_of(piece, rest_);
      note_running({});
      results.push_back(std::move(rows_));
    }
  }

 private:
  [[nodiscard]] std::uint64_t bytes_left() const {
    return row_meter != nullptr ? row_meter->bytes_left : UINT64_MAX;
  }

  void go_on(const Piece& piece) {
    const Interval item{rest_.begin, rest_.begin + 1};
    note_running(item);
    if (child_) {
      for (Attempt& attempt : child_->run(piece, rest_, bytes_left(), shared())) take(attempt);
      return;
    }
    if (const auto verdicts = guard_.verdicts_on(item); !verdicts.empty() && failures_ == 0) {
      if (verdicts.front().is_fatal) return fail("the item " + verdicts.front().text());
      if (try_suspects(piece, verdicts.front()) || shared().wants_no_more()) return;
    }
    Attempt attempt = attempt_item(stream_, *plain_, piece, item.begin, guard_.setup.rank);
    take(attempt);
  }

  /// False where the trial of the first item that is left is void.
  bool try_suspects(const Piece& piece, const Verdict& verdict) {
    const Interval suspects{rest_.begin, std::min(rest_.end, verdict.death.span.end)};
    std::vector<Attempt> attempts =
        guard_.hold_trial(verdict, piece, suspects, bytes_left(), shared());
    for (Attempt& attempt : attempts) {
      const Interval item{rest_.begin, rest_.begin + 1};
      if (attempt.ending == Attempt::Ending::done) {
        take(attempt);
      } else {
        fail("the item " +
             guard_.convict(item, attempt.death, guard_.work.name_items(piece, item)).text());
      }
    }
    return !attempts.empty();
  }

  /// Of the first item that is left.
  void take(Attempt& attempt) {
    if (attempt.ending != Attempt::Ending::done && failures_++ < guard_.options.retries) return;
    if (attempt.result) return add_row(std::move(attempt.result), attempt.bytes);
    if (attempt.ending == Attempt::Ending::threw) throw ItemFailure(attempt.error);
    // Every other item would fail alike.
    if (attempt.was_starting) fail_run(attempt.error);
    fail(attempt.error);
  }

  void fail(const std::string& error) {
    if (!stream_.rows_can_fail()) fail_run(error);
    add_row(stream_.result_at(rest_.begin, &error), sizeof(std::string) + error.size());
  }

  [[noreturn]] void fail_run(const std::string& error) const {
    throw ItemFailure(fmt::format("{} failed on rank {} at item {}: {}", stream_.operation(),
                                  guard_.setup.rank, rest_.begin, error));
  }

  void add_row(Opaque row, std::uint64_t bytes) {
    rows_ = guard_.work.merge(std::move(rows_), std::move(row));
    ++rest_.begin;
    failures_ = 0;
    if (row_meter == nullptr) return;
    row_meter->last_row_bytes = bytes;
    row_meter->bytes_left -= std::min(row_meter->bytes_left, bytes);
  }

  ItemGuard& guard_;
  const RowStream& stream_;
  // It has one of these two.
  std::optional<ItemProcess> child_;
  std::unique_ptr<Executor> plain_;

  // Of the present piece.
  Interval rest_;
  Opaque rows_;
  /// Of the first item that is left.
  std::int64_t failures_ = 0;
};

}  // namespace

std::unique_ptr<Executor> make_item_executor(ItemGuard& guard) {
  return std::make_unique<ItemExecutor>(guard);
}

}  // namespace rivno::detail
