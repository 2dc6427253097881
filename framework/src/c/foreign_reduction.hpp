// `rivno_reduce` as work for the runtime: pieces are intervals, and results arrays of numbers.
#pragma once

#include <rivno/rivno.h>

#include "foreign_work.hpp"

namespace rivno::detail {

class ForeignReduction final : public ForeignWork {
 public:
  ForeignReduction(const rivno_reduction& loop, void* total, std::int64_t count, Dialect dialect,
                   const TrapMask& mask);

  /// Puts the run's result in the program's total.
  void deliver(const Opaque& result) const;

  Piece root() override;
  std::unique_ptr<Executor> open_cpu() override;
  [[nodiscard]] Digest parameters() const override { return parameters_; }
  [[nodiscard]] std::string name_piece(const Opaque& piece) const override;
  [[nodiscard]] std::string name_items(const Piece& piece, Interval /*items*/) const override {
    return name_piece(piece.value);
  }
  void add_task_data(DataDigester& to) const override;

  void save_piece(archive::Writer& writer, const Opaque& piece) const override;
  Opaque load_piece(archive::Reader& reader) const override;
  void save_result(archive::Writer& writer, const Opaque& result) const override;
  Opaque load_result(archive::Reader& reader) const override;

 private:
  class Accumulator;

  [[nodiscard]] const char* objection() const override;
  void set_up() override;
  void divide(const Piece& piece, std::vector<Piece>& parts) const override;
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override;
  void accumulate(const Opaque& piece, Bytes& total) const;
  void call_merge(Bytes& left, const Bytes& right) const;
  void require_identity(const Bytes& total) const;

  rivno_reduction loop_;
  void* total_;
  std::int64_t count_;
  Bytes identity_;
  Digest parameters_;
  mutable std::atomic<bool> has_tried_identity_ = false;
};

}  // namespace rivno::detail
