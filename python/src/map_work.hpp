// A map as work for the runtime. Each of the runtime's threads hands its pieces to a Python
// process.
#pragma once

#include <rivno/detail/row_stream.hpp>
#include <rivno/detail/typed_work.hpp>

#include "balancer/policy/process_work.hpp"
#include "map.hpp"

namespace rivno::python {

/// Some items, and chunks that cover at least those.
struct MapPiece {
  [[nodiscard]] std::span<const Chunk> chunks_of(Interval some) const;

  template <class Archive>
  void save(Archive& archive) const {
    const std::span<const Chunk> own = chunks_of(items);
    archive(items, std::vector<Chunk>(own.begin(), own.end()));
  }
  template <class Archive>
  void load(Archive& archive) {
    std::vector<Chunk> own;
    archive(items, own);
    chunks = std::make_shared<const std::vector<Chunk>>(std::move(own));
  }

  Interval items;
  std::shared_ptr<const std::vector<Chunk>> chunks;
};

class MapWork final : public detail::TypedWork<MapPiece, std::vector<Segment>>,
                      public detail::ProcessWork,
                      private detail::RowStream {
 public:
  MapWork(Map& map, MapInputs inputs, Workers& workers, int rank);

  detail::Piece root() override { return piece_of_items({0, map_.spec.count}); }
  std::unique_ptr<detail::Executor> open_cpu() override { return open_plain(nullptr); }
  detail::Delivery* delivery() override { return this; }
  detail::RowStream* row_stream() override { return this; }
  [[nodiscard]] std::span<const Interval> sides_of(const detail::Opaque& piece) const override;

 private:
  class PieceExecutor;
  using Segments = std::vector<Segment>;

  [[nodiscard]] bool is_given_up() const;
  void deliver(Segment& segment) const;

  void divide(const detail::Piece& piece, std::vector<detail::Piece>& parts) const override;
  [[nodiscard]] detail::Opaque combine(detail::Opaque left, detail::Opaque right) const override;

  [[nodiscard]] detail::Digest digest_of_inputs(std::uint64_t count) const override;
  [[nodiscard]] std::vector<std::int64_t> failed_items(const detail::Opaque& rows) const override;
  [[nodiscard]] bool has_failed_row(const detail::Opaque& result) const override;
  void save_rows(detail::Writer& writer, const detail::Opaque& rows) const override;
  detail::Opaque load_rows(detail::Reader& reader) const override;
  [[nodiscard]] std::unique_ptr<detail::Executor> open_plain(
      detail::WorkspaceStore* store) const override;
  [[nodiscard]] detail::Piece part_of(const detail::Piece& piece, Interval items) const override;
  [[nodiscard]] detail::Opaque result_at(std::int64_t item,
                                         const std::string* error) const override;
  [[nodiscard]] detail::Piece piece_of_items(Interval items) const override;
  [[nodiscard]] std::vector<detail::RowBlock> blocks_of(detail::Opaque result) const override;
  [[nodiscard]] Interval items_of(const detail::Piece& piece) const override;
  [[nodiscard]] BlockBytes bytes_of(const detail::Opaque& rows) const override;
  void emit(detail::Opaque& rows, Interval items, std::uint64_t& passed) override;

  Map& map_;
  Workers& workers_;
  int rank_;
  MapInputs inputs_;
  std::shared_ptr<const std::vector<Chunk>> chunks_;
};

}  // namespace rivno::python
