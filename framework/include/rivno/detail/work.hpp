// The line between the templates and the compiled runtime: a job, in terms of opaque pieces.
#pragma once

#include <cstdint>
#include <memory>
#include <rivno/balancer/piece.hpp>
#include <rivno/context.hpp>
#include <rivno/detail/pace.hpp>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

namespace rivno::detail {

namespace archive {
class Reader;
class Writer;
}  // namespace archive

/// What one worker computes with: a CPU thread's loop over the user's types, or a GPU stream.
class Lane {
 public:
  virtual ~Lane() = default;

  /// Appends one result for each piece of the batch.
  virtual void compute(std::span<const Piece> batch, std::vector<Opaque>& results) = 0;

  /// Where pieces have no size: goes depth first through `piece` until `pace` stops it, merging
  /// into `total`. Appends what is unfinished to `rest`, from left to right.
  virtual void walk(Piece& piece, Pace& pace, Opaque& total, std::vector<Piece>& rest);

  /// Where `Work::tallies`: the worker's accumulator, at the job's end.
  virtual Opaque take_tally() { return {}; }

  void seat(int rank, int worker) {
    context_.rank_ = rank;
    context_.worker_ = worker;
  }

 protected:
  Context& context_at(SplitPath path) {
    context_.path_ = path;
    return context_;
  }

 private:
  Context context_;
};

/// A lane on a GPU, or the reason why there is none.
struct GpuOffer {
  std::unique_ptr<Lane> lane;
  /// How many items fill the device.
  std::uint64_t width = 0;
  /// Its worth in CPU threads, for `--distribute=weighted`.
  double capacity = 0;
  std::string obstacle;
  /// The user probably meant the GPU to be used.
  bool deserves_warning = false;
};

/// For work whose results are not merged, but each taken to a rank that wants it.
class Delivery {
 public:
  virtual ~Delivery() = default;

  [[nodiscard]] virtual int addressee(const Opaque& result) const = 0;
  /// On the addressee, from any thread, one call at a time.
  virtual void absorb(Opaque result) = 0;

  // The rest concerns a streamed root, on rank 0.
  /// Passes on what it can, on the calling thread. True if there was anything.
  virtual bool consume() { return false; }
  [[nodiscard]] virtual std::uint64_t items_consumed() const { return 0; }
  /// How many items' results fit the buffer; 0 until one has been seen.
  [[nodiscard]] virtual std::uint64_t buffer_items() const { return 0; }
};

enum class Start : std::uint8_t {
  shared_root,    ///< Every rank has the same root, which is pre-split and distributed.
  own_root,       ///< Each rank has a root of its own.
  own_result,     ///< Each rank's "root" is already a result, or empty; they only merge.
  streamed_root,  ///< Rank 0 hands out the shared root from the left, as its results are consumed.
};

class Work : public Problem {
 public:
  virtual Piece root() = 0;

  /// Called once by each worker, on its own thread.
  virtual std::unique_ptr<Lane> open_cpu() = 0;
  /// `cache` is the GPU layer's own, and lasts as long as the Runtime.
  virtual GpuOffer open_gpu(int rank_on_host, Opaque& cache);
  virtual Delivery* delivery() { return nullptr; }

  virtual void save_piece(archive::Writer& writer, const Opaque& piece) const = 0;
  virtual Opaque load_piece(archive::Reader& reader) const = 0;
  virtual void save_result(archive::Writer& writer, const Opaque& result) const = 0;
  virtual Opaque load_result(archive::Reader& reader) const = 0;

  void stamp(std::span<const std::byte> bytes);
  void stamp(const std::type_info& type);
  /// Does nothing where equal values could differ in their bytes.
  template <class T>
  void stamp_value(const T& value) {
    if constexpr (std::has_unique_object_representations_v<T>)
      stamp(std::as_bytes(std::span(&value, 1)));
  }

  Start start = Start::shared_root;
  /// The user's type, as `typeid` names it.
  const char* type_name = "";
  /// What all ranks must agree on. `stamp` adds to it.
  std::uint64_t fingerprint = 0;
  /// An error in how the run was asked for, which every rank sees alike.
  const char* misuse = nullptr;
  /// What travels with each item that is lent, there and back.
  std::uint64_t item_bytes = 0;
  bool thread_safe = true;
  bool has_gpu_form = false;
  /// Time in `split` is the user's, and not Rivno's.
  bool user_splits = false;
  /// Each worker has one accumulator, and pieces give no results.
  bool tallies = false;
  /// The task accumulates, which says that a result for every piece would be costly.
  bool large_result = false;
  /// Merges may be slow enough to be worth timing.
  bool heavy_result = false;
};

}  // namespace rivno::detail
