#include "item_guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <rivno/error.hpp>

#include "balancer/partition/layout.hpp"
#include "balancer/policy/process_work.hpp"
#include "item_executor.hpp"

namespace rivno::detail {
namespace {

constexpr Interval whole_split_tree{0, std::int64_t{1} << 52};

/// Empty for a piece that lies too deep to be placed.
Interval span_in_split_tree(SplitPath path) {
  const Extent extent = Extent::of(path);
  const auto place = [](double share) {
    return std::int64_t(share * double(whole_split_tree.end));
  };
  return {place(extent.from), place(extent.to)};
}

[[noreturn]] void refuse_fatal(const Verdict& verdict) {
  throw ItemFailure(
      fmt::format("the run cannot finish, since {} {}", verdict.death.name, verdict.text()));
}

}  // namespace

void check_item_options(const RunOptions& options, bool has_rows) {
  const char* const given = options.isolate             ? "isolate"
                            : options.item_timeout != 0 ? "item_timeout"
                            : options.retries != 0      ? "retries"
                                                        : nullptr;
  if (given == nullptr) return;
  if (!has_rows)
    throw Error(fmt::format("{} applies only to map, transform and try_transform", given));
  if (options.retries < 0)
    throw Error(fmt::format("retries must be 0 or more, and is {}", options.retries));
  if (!(options.item_timeout >= 0)) {
    throw Error(
        fmt::format("item_timeout must be a number of seconds, or 0 for no limit, and is {}",
                    options.item_timeout));
  }
  if (options.item_timeout > 0 && !options.isolate) {
    throw Error(
        "item_timeout needs isolate, since only an item in a process of its own can be killed; "
        "write {.isolate = true, .item_timeout = SECONDS}");
  }
}

std::unique_ptr<ItemGuard> ItemGuard::open(Work& work, const RunOptions& options,
                                           const Setup& setup) {
  Setup own = setup;
  // An isolated item cannot kill its rank, and each rank's cells have a split tree of their own.
  if (options.isolate || work.start == Start::own_root) own.records = nullptr;
  if (own.records != nullptr && uses_processes(work)) own.records = nullptr;
  if (!options.isolate && options.retries == 0 && own.records == nullptr) return nullptr;
  return std::make_unique<ItemGuard>(work, options, own);
}

ItemGuard::ItemGuard(Work& its_work, const RunOptions& its_options, const Setup& its_setup)
    : work(its_work), options(its_options), setup(its_setup), stream_(work.row_stream()) {
  if (setup.records != nullptr)
    verdicts_ = verdicts_within(setup.records->verdicts(), setup.call, {INT64_MIN, INT64_MAX});
  if (options.isolate) {
    // Ranks must agree on it, since it can change their numbers of workers.
    work.stamp_value(options.isolate);
    start_server();
  } else if (!std::ranges::all_of(verdicts_, &Verdict::is_fatal)) {
    try {
      start_server();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the trials are then void.
    }
  }
  if (stream_ != nullptr && (options.isolate || options.retries > 0 || !verdicts_.empty()))
    stream_->open_executor = [this] { return make_item_executor(*this); };
}

void ItemGuard::start_server() {
  const int workers = work.thread_safe ? setup.threads : 1;
  // A checkpoint computes a saved item again with an executor of its own.
  server_.emplace(
      ForkServer::Setup{.most_children = workers + 1,
                        .cores = std::max(1, setup.cores / workers),
                        .stack_bytes = setup.stack_bytes,
                        .fork = stream_ != nullptr ? stream_->own_fork : nullptr,
                        .serve = [this](ChildSocket socket, std::span<std::byte> memory) {
                          serve_items(work, setup.rank, socket, memory);
                        }});
}

void ItemGuard::before_piece(int worker, const Piece& piece, bool is_walk, double now) {
  if (setup.records == nullptr) return;
  const bool has_rows = stream_ != nullptr;
  Interval span = has_rows ? stream_->items_of(piece) : span_in_split_tree(piece.path);
  // A walk goes on to other pieces, and a child cannot be given a piece's data.
  const bool is_placed = span.size() > 0 && !is_walk;
  const bool allows_trial = is_placed && !work.has_needs;
  if (!is_placed) span = whole_split_tree;
  setup.records->note_begin(worker, {setup.call, span, has_rows, allows_trial, now});
  if (!has_rows && !verdicts_.empty()) judge(piece, span, allows_trial);
}

void ItemGuard::after_piece() { DeathRecords::note_end(); }

std::span<const Verdict> ItemGuard::verdicts_on(Interval span) const {
  return verdicts_within(verdicts_, setup.call, span);
}

void ItemGuard::judge(const Piece& piece, Interval span, bool allows_trial) {
  const std::span<const Verdict> verdicts = verdicts_on(span);
  for (const Verdict& verdict : verdicts) {
    if (verdict.is_fatal) refuse_fatal(verdict);
  }
  if (verdicts.empty() || !allows_trial) return;
  const Verdict& longest = *std::ranges::max_element(verdicts, {}, &Verdict::trial_seconds);
  ChildEnding death;
  const auto is_fatal = [&](const Piece& part) {
    const std::vector<Attempt> trial = hold_trial(longest, part, {0, 1}, UINT64_MAX, work.shared);
    if (trial.empty() || trial.front().ending != Attempt::Ending::died) return false;
    death = trial.front().death;
    return true;
  };
  if (!is_fatal(piece)) return;

  // A piece may have many quick items, and the message should name the one.
  const Piece* least = &piece;
  Piece part;
  for (std::vector<Piece> parts; work.try_split(*least, parts); least = &part) {
    const auto fatal = std::ranges::find_if(parts, is_fatal);
    if (fatal == parts.end()) break;
    part = std::move(*fatal);
  }
  const std::span<const Interval> sides = work.sides_of(least->value);
  const bool is_one_item = sides.size() == 1 && sides.front().size() == 1;
  refuse_fatal(
      convict(span, death, work.name_items(*least, is_one_item ? sides.front() : Interval{})));
}

std::vector<Attempt> ItemGuard::hold_trial(const Verdict& verdict, const Piece& piece,
                                           Interval items, std::uint64_t most_bytes,
                                           const AtomicSharedState& shared) try {
  if (!server_) return {};
  ItemProcess child(*server_, work, {verdict.trial_seconds(), true});
  std::vector<Attempt> attempts = child.run(piece, items, most_bytes, shared);
  const auto is_void = [&](const Attempt& attempt) {
    if (attempt.ending != Attempt::Ending::died) return attempt.ending != Attempt::Ending::done;
    return attempt.was_starting || !verdict.is_confirmed_by(attempt.death);
  };
  attempts.erase(std::ranges::find_if(attempts, is_void), attempts.end());
  return attempts;
} catch (const std::exception&) {
  // What fails in a child may well work in the rank.
  return {};
}

Verdict ItemGuard::convict(Interval span, ChildEnding death, std::string name) const {
  const int signal = death.kind == ChildEnding::Kind::signal ? death.number : 0;
  Verdict verdict{{Death::Kind::trial, setup.call, span, signal, 0, std::move(name)}, true};
  setup.records->add(verdict.death);
  return verdict;
}

}  // namespace rivno::detail
