// Rank 0's side of `map` and `transform`: rows arrive in blocks, from workers or from a checkpoint,
// and are passed to the sink.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <rivno/detail/work.hpp>
#include <rivno/interval.hpp>
#include <vector>

namespace rivno::detail {

class WorkspaceStore;

/// The rows of consecutive items.
struct RowBlock {
  Interval items;
  Opaque rows;
  /// Their memory, once they have arrived.
  std::uint64_t bytes = 0;
};

/// A block that a checkpoint holds.
struct SavedRows {
  Interval items;
  std::function<Opaque()> load;
};

class RowStream : public Delivery {
 public:
  [[nodiscard]] int addressee(const Opaque& /*result*/) const final { return 0; }
  void absorb(Opaque result) final;

  /// The pieces whose rows no checkpoint holds, from left to right.
  [[nodiscard]] std::vector<Piece> missing_pieces() const;
  /// Passes one block to the sink, on the calling thread. False if none is ready.
  bool consume();
  [[nodiscard]] bool is_finished() const { return passed_ == items_.size(); }
  /// How many rows the sink has had, and how many of those this job has computed.
  [[nodiscard]] std::uint64_t items_passed() const { return passed_; }
  [[nodiscard]] std::uint64_t items_consumed() const { return consumed_; }
  /// How many items' rows may be under way or waiting; 0 until one has been seen.
  [[nodiscard]] std::uint64_t buffer_items() const;
  /// How many of the items that this job computes come before the piece.
  [[nodiscard]] std::uint64_t place_of(const Piece& piece) const;
  /// Otherwise the sink holds all rows anyway.
  [[nodiscard]] bool is_in_order() const { return in_order_; }

  // For checkpoints, before the job starts.
  /// Rows that are `saved` are not computed again, unless they failed. The stream ends after
  /// `most_items`.
  void restore(std::vector<SavedRows> saved, std::uint64_t most_items);
  /// Where it is set, it is shown each block as it arrives.
  std::function<void(const RowBlock&)> on_arrival;

  [[nodiscard]] Interval items() const { return items_; }
  /// Of the first `count` inputs.
  [[nodiscard]] virtual Digest digest_of_inputs(std::uint64_t count) const = 0;
  [[nodiscard]] virtual std::vector<std::int64_t> failed_items(const Opaque& rows) const = 0;
  /// Of a piece's result.
  [[nodiscard]] virtual bool has_failed_row(const Opaque& result) const = 0;
  virtual void save_rows(archive::Writer& writer, const Opaque& rows) const = 0;
  virtual Opaque load_rows(archive::Reader& reader) const = 0;

  // For items that are isolated or tried again, on every rank.
  /// Where it is set, it makes the workers' executors.
  std::function<std::unique_ptr<Executor>()> open_executor;
  /// Where it is set, it takes the place of `fork`. It is the function object's `rivno_fork`, with
  /// which an interpreter keeps its own state sound.
  std::function<int()> own_fork;
  /// An executor that only calls the function. A null `store` stands for the Runtime's.
  [[nodiscard]] virtual std::unique_ptr<Executor> open_plain(WorkspaceStore* store) const = 0;
  /// "map" or "transform".
  [[nodiscard]] const char* operation() const { return in_order_ ? "map" : "transform"; }
  /// Its rows are Outcomes.
  [[nodiscard]] bool rows_can_fail() const { return rows_can_fail_; }
  [[nodiscard]] virtual Interval items_of(const Piece& piece) const = 0;
  [[nodiscard]] virtual Piece part_of(const Piece& piece, Interval items) const = 0;
  /// A piece's result that starts at `item`. It has no row, or with an `error` one that failed.
  [[nodiscard]] virtual Opaque result_at(std::int64_t item, const std::string* error) const = 0;

 protected:
  struct BlockBytes {
    std::uint64_t all = 0;
    std::uint64_t last_row = 0;
  };

  /// Without `in_order` the sink takes rows as they come, and holds them all.
  RowStream(Interval items, bool in_order, bool rows_can_fail);

 private:
  struct SavedPart {
    Interval items;
    std::size_t block;
  };

  [[nodiscard]] virtual Piece piece_of_items(Interval items) const = 0;
  [[nodiscard]] virtual std::vector<RowBlock> blocks_of(Opaque result) const = 0;
  [[nodiscard]] virtual BlockBytes bytes_of(const Opaque& rows) const = 0;
  /// Gives the sink those rows of the block, and adds each to `passed`.
  virtual void emit(Opaque& rows, Interval items, std::uint64_t& passed) = 0;

  bool consume_saved();
  void pass_on(Opaque& rows, Interval items);
  [[nodiscard]] std::int64_t next_item() const;

  Interval items_;
  bool in_order_;
  bool rows_can_fail_;
  std::atomic<std::uint64_t> passed_ = 0;
  std::atomic<std::uint64_t> consumed_ = 0;
  std::atomic<std::uint64_t> buffer_items_ = 0;
  std::atomic<std::uint64_t> waiting_bytes_ = 0;
  /// Taken before `mutex_`.
  std::mutex arrival_mutex_;
  std::uint64_t row_bytes_ = 0;

  /// What the job computes. It stays as it is while the calling thread consumes saved rows.
  std::vector<Interval> missing_;
  std::vector<SavedRows> saved_;
  /// What is still to be passed on of `saved_`, from right to left.
  std::vector<SavedPart> saved_parts_;
  /// The last of `saved_` to be loaded, by its place there.
  std::pair<std::size_t, Opaque> loaded_;

  std::mutex mutex_;
  std::map<std::int64_t, RowBlock> waiting_;
};

}  // namespace rivno::detail
