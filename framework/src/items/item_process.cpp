#include "item_process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <rivno/detail/archive.hpp>
#include <rivno/detail/running_items.hpp>

#include "base/clock.hpp"
#include "base/flush.hpp"
#include "base/signals.hpp"
#include "mpi/failure.hpp"
#include "work/work_serializer.hpp"
#include "work/workspace_store.hpp"

namespace rivno::detail {
namespace {

/// The memory that a worker shares with its child.
struct ChildProgress {
  enum class Stage : std::uint8_t { starting, waiting, computing };

  static ChildProgress& in(std::span<std::byte> memory) {
    return *reinterpret_cast<ChildProgress*>(memory.data());
  }

  std::atomic<Stage> stage;
  std::atomic<std::int64_t> item;
  /// Of `records`, since the last request.
  std::atomic<std::uint64_t> used;
  std::array<std::byte, ForkServer::memory_bytes - 64> records;
};
static_assert(sizeof(ChildProgress) <= ForkServer::memory_bytes);

/// The piece's bytes follow it. The answer is the size of a last record that did not fit into the
/// shared memory, and then that record.
struct ItemRequest {
  Interval items;
  std::uint64_t most_bytes = 0;
  /// Otherwise the child has the inputs already.
  bool has_piece = false;
  std::uint64_t piece_bytes = 0;
  SplitPath path{};
  std::uint64_t size = 0;
};

/// The result or the error follows it.
struct AttemptHeader {
  enum class Holds : std::uint8_t { nothing, result, error, error_of_run };

  Holds holds = Holds::nothing;
  Attempt::Ending ending = Attempt::Ending::done;
  std::uint64_t row_bytes = 0;
  std::uint64_t size = 0;
};

template <class T>
std::span<std::byte> own_bytes(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

class ItemChild {
 public:
  ItemChild(Work& work, int rank, ChildSocket socket, ChildProgress& progress)
      : work_(work),
        stream_(work.row_stream()),
        rank_(rank),
        socket_(socket),
        progress_(progress) {}

  /// False when there are no more requests.
  bool serve() {
    ItemRequest request;
    if (!socket_.receive(own_bytes(request))) return false;
    try {
      if (!take_piece(request)) return false;
      compute(request);
    } catch (...) {
      const std::string text = current_failure(rank_).text;
      write_record({AttemptHeader::Holds::error_of_run}, [&](Writer& writer) { writer(text); });
    }
    std::uint64_t size = record_.size();
    return socket_.send(own_bytes(size)) && socket_.send(std::exchange(record_, {}));
  }

 private:
  bool take_piece(const ItemRequest& request) {
    if (!request.has_piece) return true;
    piece_ = {};
    Bytes bytes(request.piece_bytes);
    if (!socket_.receive(bytes)) return false;
    if (!executor_) {
      executor_ = stream_ != nullptr ? stream_->open_plain(&workspaces_) : work_.open_cpu();
      executor_->attach(rank_, 0, work_.shared);
      flush_streams();
      progress_.stage = ChildProgress::Stage::waiting;
    }
    piece_ = {WorkSerializer(work_).unpack(bytes, false), request.path, request.size};
    return true;
  }

  void compute(const ItemRequest& request) {
    using Holds = AttemptHeader::Holds;
    std::uint64_t bytes = 0;
    for (std::int64_t item = request.items.begin; item < request.items.end; ++item) {
      progress_.item.store(item, std::memory_order_release);
      progress_.stage.store(ChildProgress::Stage::computing, std::memory_order_release);
      const Attempt made = attempt(item);
      // A later item's crash must not lose what this one has printed.
      flush_streams();
      const Holds holds = made.result          ? Holds::result
                          : made.error.empty() ? Holds::nothing
                                               : Holds::error;
      write_record({holds, made.ending, made.bytes}, [&](Writer& writer) {
        if (holds == Holds::result) work_.save_result(writer, made.result);
        if (holds == Holds::error) writer(made.error);
      });
      bytes += made.bytes;
      if (!record_.empty() || made.ending != Attempt::Ending::done || bytes >= request.most_bytes)
        return;
    }
  }

  Attempt attempt(std::int64_t item) {
    if (stream_ != nullptr) return attempt_item(*stream_, *executor_, piece_, item, rank_);
    std::vector<Opaque> unwanted;
    executor_->compute({&piece_, 1}, unwanted);
    return {};
  }

  /// The record stays in `record_` only if the shared memory has no room for it.
  void write_record(AttemptHeader header, const std::function<void(Writer&)>& write) {
    record_.assign(sizeof header, {});
    Writer writer(record_);
    write(writer);
    header.size = record_.size() - sizeof header;
    std::memcpy(record_.data(), &header, sizeof header);
    if (const std::uint64_t used = progress_.used;
        used + record_.size() <= progress_.records.size()) {
      std::ranges::copy(record_, progress_.records.begin() + used);
      progress_.used.store(used + record_.size(), std::memory_order_release);
      record_.clear();
    }
    progress_.stage.store(ChildProgress::Stage::waiting, std::memory_order_release);
  }

  Work& work_;
  const RowStream* const stream_;
  const int rank_;
  const ChildSocket socket_;
  ChildProgress& progress_;
  /// A workspace that the rank has kept may hold files or processes, which children cannot share.
  WorkspaceStore workspaces_;
  std::unique_ptr<Executor> executor_;
  Piece piece_;
  Bytes record_;
};

// Slurm sends these to every process of a job, and the rank may be the last to get its own.
bool is_signal_to_whole_job(ChildEnding death) {
  if (death.kind != ChildEnding::Kind::signal || !SignalHandlers::is_handled(death.number))
    return false;
  for (const Backoff backoff(0); backoff.waited_seconds() < 0.5; backoff.pause()) {
    if (SignalHandlers::was_signalled()) return true;
  }
  return false;
}

}  // namespace

void serve_items(Work& work, int rank, ChildSocket socket, std::span<std::byte> memory) {
  ItemChild child(work, rank, socket, ChildProgress::in(memory));
  while (child.serve()) {
  }
}

/// Times the child's present item, from the first look that finds it there.
class ItemProcess::Watch {
 public:
  Watch(const ItemProcess& process, std::int64_t first, const AtomicSharedState& shared)
      : process_(process), shared_(shared), first_(first) {}

  /// False when the child must be killed.
  bool look() {
    using Stage = ChildProgress::Stage;
    const ChildProgress& progress = ChildProgress::in(process_.child_->memory());
    const Stage stage = progress.stage;
    std::optional<std::int64_t> item;
    if (stage == Stage::computing) item = progress.item;
    if (stage == Stage::starting && process_.limit_.covers_start) item = first_;
    if (item && process_.stream_ != nullptr) running_items = {*item, *item + 1};

    // A long gap between two looks is time for which the job was suspended.
    constexpr double longest_gap_seconds = 1;
    const double now = now_seconds();
    const double gap = std::min(now - std::exchange(looked_at_, now), longest_gap_seconds);
    seconds_ = item && std::exchange(item_, item) == item ? seconds_ + gap : 0;
    const double limit = process_.limit_.seconds;
    if (limit > 0 && seconds_ >= limit) timed_out = item;
    return !timed_out && !shared_.wants_no_more();
  }

  std::optional<std::int64_t> timed_out;

 private:
  const ItemProcess& process_;
  const AtomicSharedState& shared_;
  std::int64_t first_;
  std::optional<std::int64_t> item_;
  double looked_at_ = 0;
  double seconds_ = 0;
};

ItemProcess::ItemProcess(ForkServer& server, Work& work, TimeLimit limit)
    : server_(server), work_(work), stream_(work.row_stream()), limit_(limit) {}

ItemProcess::~ItemProcess() {
  if (!child_) return;
  constexpr double least_seconds = 5;
  const double end = now_seconds() + std::max(limit_.seconds, least_seconds);
  child_->finish([&] { return limit_.seconds == 0 || now_seconds() < end; });
}

std::vector<Attempt> ItemProcess::run(const Piece& piece, Interval items, std::uint64_t most_bytes,
                                      const AtomicSharedState& shared) {
  if (!child_) {
    constexpr double tick_seconds = 0.05;
    child_.emplace(server_,
                   limit_.seconds > 0 ? std::min(tick_seconds, limit_.seconds / 20) : tick_seconds);
    held_ = {};
    has_served_ = false;
  }
  ChildProgress& progress = ChildProgress::in(child_->memory());
  progress.used = 0;
  Watch watch(*this, items.begin, shared);
  Bytes large_record;
  const bool has_answered = exchange(piece, items, most_bytes, watch, large_record);
  const ChildEnding death = has_answered ? ChildEnding{} : child_->kill();

  std::vector<Attempt> attempts;
  const std::size_t used = std::min<std::uint64_t>(progress.used, progress.records.size());
  read_records({progress.records.data(), used}, attempts);
  if (has_answered) read_records(large_record, attempts);
  has_served_ |= !attempts.empty();
  if (has_answered) return attempts;

  const std::int64_t next = items.begin + std::ssize(attempts);
  if (!shared.wants_no_more() && next < items.end) {
    if (auto failed = blame_for(death, next, watch)) attempts.push_back(std::move(*failed));
  }
  child_.reset();
  return attempts;
}

bool ItemProcess::exchange(const Piece& piece, Interval items, std::uint64_t most_bytes,
                           Watch& watch, Bytes& large_record) {
  ItemRequest request{items, most_bytes};
  Bytes message(sizeof request);
  request.has_piece = stream_ == nullptr || items.begin < held_.begin || items.end > held_.end;
  if (request.has_piece) {
    Writer writer(message);
    stream_ != nullptr ? work_.save_piece(writer, stream_->part_of(piece, items).value)
                       : work_.save_piece(writer, piece.value);
    request.piece_bytes = message.size() - sizeof request;
    request.path = piece.path;
    request.size = piece.size;
    held_ = items;
  }
  std::memcpy(message.data(), &request, sizeof request);

  const ChildSocket::GoOn go_on = [&watch] { return watch.look(); };
  std::uint64_t size = 0;
  if (!child_->send(std::exchange(message, {}), go_on) || !child_->receive(own_bytes(size), go_on))
    return false;
  large_record.resize(size);
  return child_->receive(large_record, go_on);
}

void ItemProcess::read_records(std::span<const std::byte> records,
                               std::vector<Attempt>& attempts) const {
  using Holds = AttemptHeader::Holds;
  for (Reader all(records); all.bytes_left() > 0;) {
    AttemptHeader header;
    all.read(&header, sizeof header);
    const std::span<const std::byte> contents = all.take(header.size);
    Attempt& made =
        attempts.emplace_back(Attempt{.ending = header.ending, .bytes = header.row_bytes});
    if (header.holds == Holds::result) {
      made.result = WorkSerializer(work_).unpack(contents, true);
    } else if (header.holds != Holds::nothing) {
      Reader{contents}(made.error);
    }
    if (header.holds == Holds::error_of_run) throw ItemFailure(made.error);
  }
}

std::optional<Attempt> ItemProcess::blame_for(ChildEnding death, std::int64_t item,
                                              const Watch& watch) const {
  using Stage = ChildProgress::Stage;
  if (watch.timed_out) {
    // It may have finished that item just before it was killed.
    if (watch.timed_out != item) return std::nullopt;
    return Attempt{.ending = Attempt::Ending::timed_out,
                   .error = fmt::format("the item timed out after {} s", limit_.seconds)};
  }
  if (death.kind == ChildEnding::Kind::unknown || death.kind == ChildEnding::Kind::not_forked)
    throw std::runtime_error("a process for isolated items " + death.text());

  const ChildProgress& progress = ChildProgress::in(child_->memory());
  const bool was_in_item = progress.stage == Stage::computing && progress.item == item;
  // A new child is blamed wherever it dies, or it might be started for ever.
  if ((!was_in_item && has_served_) || is_signal_to_whole_job(death)) return std::nullopt;
  const bool was_starting = progress.stage == Stage::starting;
  return Attempt{.ending = Attempt::Ending::died,
                 .error = was_starting ? "its process " + death.text() + " in make_workspace"
                                       : "the item " + death.text(),
                 .death = death,
                 .was_starting = was_starting};
}

}  // namespace rivno::detail
