// Reproducible work whose results carry their split paths, so that a result log can be shown each
// one as it is computed or merged, on whichever rank that is.
#pragma once

#include <mutex>
#include <rivno/detail/work.hpp>

#include "result_log.hpp"

namespace rivno::detail {

class LoggedWork final : public Work {
 public:
  /// `inner` is prepared, and has no bound.
  LoggedWork(Work& inner, ResultLog& log);

  /// At the end: gives the inner work the run's stop, and the inner result. `items` is set to the
  /// root's.
  Opaque unwrap(Opaque result, std::uint64_t& items);

  Piece root() override { return inner_.root(); }
  std::unique_ptr<Executor> open_cpu() override;
  [[nodiscard]] GpuList list_gpus() const override { return inner_.list_gpus(); }
  GpuOffer open_gpu(int number, Opaque& cache) override;
  void list_needs(const Piece& piece, std::vector<Need>& needs) const override {
    inner_.list_needs(piece, needs);
  }

  void save_piece(Writer& writer, const Opaque& piece) const override {
    inner_.save_piece(writer, piece);
  }
  Opaque load_piece(Reader& reader) const override { return inner_.load_piece(reader); }
  void save_result(Writer& writer, const Opaque& result) const override;
  Opaque load_result(Reader& reader) const override;
  [[nodiscard]] bool has_own_load() const override { return inner_.has_own_load(); }

 private:
  class LoggedExecutor;

  void divide(const Piece& piece, std::vector<Piece>& parts) const override;
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override;
  /// The job sets it on this work, and a GPU's executors read it from the inner one.
  void share_leaf_size() const;

  Work& inner_;
  ResultLog& log_;
  mutable std::once_flag leaf_size_shared_;
};

}  // namespace rivno::detail
