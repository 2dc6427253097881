// What the executors of the forms with one function for an item have in common.
#pragma once

#include <optional>
#include <rivno/detail/typed_work.hpp>
#include <rivno/gpu/detail/device.hpp>
#include <rivno/gpu/table.hpp>
#include <type_traits>
#include <vector>

namespace rivno::detail {

inline constexpr unsigned block_threads = 256;

/// A user's function, as a kernel's template names it. From `Reduction{0, f}` with a const lambda,
/// nvcc 13.0 deduces a plain type for the device, but writes `decltype(f)` for the host. A kernel
/// of that const type would have no code on the device.
template <class Function>
using InKernel = std::remove_const_t<Function>;

/// Consecutive items of a batch, and the piece whose result stands for them all.
struct ItemRun {
  Interval items;
  std::size_t piece;
};

template <class T>
class ItemExecutor : public Executor {
 public:
  static constexpr std::size_t batch_pieces = 32768;

  ItemExecutor(const T& task, const Work& work, gpu::Stream& stream)
      : work_(work), stream_(stream), host_task_(task) {}

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) final {
    const ProfileRange range("rivno: launch");
    runs_.clear();
    for (std::size_t piece = 0; piece < batch.size(); ++piece) {
      const auto items = batch[piece].value.as<Interval>();
      if (piece > 0 && joins_pieces() && runs_.back().items.end == items.begin) {
        runs_.back().items.end = items.end;
      } else {
        runs_.push_back({items, piece});
      }
    }
    results.resize(results.size() + batch.size());
    const Interval whole{runs_.front().items.begin, runs_.back().items.end};
    guarded("the GPU", whole, batch.front().path, [&] {
      if (!task_) {
        stream_.begin();
        task_.emplace(bound_to(stream_, host_task_));
      }
      launch(*task_, runs_, std::span(results).last(batch.size()));
    });
  }

 protected:
  const Work& work_;
  gpu::Stream& stream_;

 private:
  /// False where a result depends on where the pieces end.
  [[nodiscard]] virtual bool joins_pieces() const { return true; }
  /// Scratch memory that it takes lasts until it calls `begin`, or the job ends.
  virtual void launch(const T& task, std::span<const ItemRun> runs, std::span<Opaque> results) = 0;

  const T& host_task_;
  std::optional<T> task_;
  std::vector<ItemRun> runs_;
};

}  // namespace rivno::detail
