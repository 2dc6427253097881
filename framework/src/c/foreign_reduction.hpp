// `rivno_reduce` as work for the runtime: pieces are intervals, and results arrays of numbers.
#pragma once

#include <rivno/rivno.h>

#include <rivno/detail/typed_work.hpp>

#include "foreign_loop.hpp"

namespace rivno::detail {

class ForeignReduction final : public TypedWork<Interval, Bytes> {
 public:
  /// Null where the arguments are good.
  static const char* objection(const rivno_reduction& loop, const void* total, std::int64_t count);

  ForeignReduction(const ForeignLoop& foreign, const rivno_reduction& loop, void* total,
                   std::int64_t count);

  /// Puts the run's result in the program's total.
  void deliver(const Opaque& result) const;

  void prepare() override;
  Piece root() override;
  std::unique_ptr<Executor> open_cpu() override;
  [[nodiscard]] Digest parameters() const override { return parameters_; }
  [[nodiscard]] std::string name_piece(const Opaque& piece) const override;
  void write_name(FixedText& name, const Piece& piece, Interval items) const override;
  void add_task_data(DataDigester& to) const override;

  void save_result(archive::Writer& writer, const Opaque& result) const override;
  Opaque load_result(archive::Reader& reader) const override;

 private:
  class Accumulator;

  void divide(const Piece& piece, std::vector<Piece>& parts) const override;
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override;
  void accumulate(const Opaque& piece, Bytes& total) const;
  void call_merge(Bytes& left, const Bytes& right) const;
  void require_identity(const Bytes& total) const;

  const ForeignLoop& foreign_;
  rivno_reduction loop_;
  void* total_;
  std::int64_t count_;
  Bytes identity_;
  Digest parameters_;
  mutable std::atomic<bool> has_tried_identity_ = false;
};

}  // namespace rivno::detail
