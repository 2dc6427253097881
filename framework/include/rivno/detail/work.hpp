// The line between the templates and the compiled runtime: a job, in terms of opaque pieces.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <rivno/detail/digest.hpp>
#include <rivno/detail/executor.hpp>
#include <rivno/detail/piece.hpp>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

namespace rivno::detail {

namespace archive {
class Reader;
class Writer;
}  // namespace archive

class DataDigester;
class FixedText;
class RowStream;

/// For work whose results are not merged, but each taken to a rank that wants it.
class Delivery {
 public:
  virtual ~Delivery() = default;

  [[nodiscard]] virtual int addressee(const Opaque& result) const = 0;
  /// On the addressee, from any thread.
  virtual void absorb(Opaque /*result*/) {}
};

enum class Start : std::uint8_t {
  shared_root,    ///< Every rank has the same root, which is pre-split and distributed.
  own_root,       ///< Each rank has a root of its own.
  own_result,     ///< Each rank's "root" is already a result, or empty; they only merge.
  streamed_root,  ///< Rank 0 hands out the shared root from the left, as its results are consumed.
};

/// What follows from the user's types and options, and never changes.
struct WorkTraits {
  /// The user's type, as `typeid` names it.
  const char* const type_name = "";
  const Start start = Start::shared_root;
  const bool thread_safe = true;
  const bool has_gpu_form = false;
  /// Time in `split` is the user's, and not Rivno's.
  const bool user_splits = false;
  /// Its pieces are intervals that halve down to single items, and have no priorities.
  const bool halves_evenly = false;
  /// Its merge adds plain numbers, so it may add them in any order, as `std::reduce` may.
  const bool adds_numbers = false;
  /// The task accumulates, which says that a result for every piece would be costly.
  const bool accumulates = false;
  /// Merges may be slow enough to be worth timing.
  const bool heavy_result = false;
  /// It has no result, so all that it does is done to the user's memory.
  const bool only_writes = false;
  /// Its result holds nothing, so what counts is what else it does.
  const bool empty_result = false;
  /// How many pieces a walk would like to start from.
  const std::size_t walk_pieces = 1;
  const std::vector<int> idle_ranks{};
};

/// What the Runtime's function says about the call that it makes.
struct CallTraits {
  /// The caller takes the result of a run that is cut short.
  bool takes_partial = false;
  bool is_from_root = false;
  /// Not 0 where this function gives the items and has no side effects, so that a check may compute
  /// some of them again.
  std::size_t pure_function = 0;
};

class Work : public Problem, public WorkTraits {
 public:
  Work(const ProblemTraits& problem, const WorkTraits& traits)
      : Problem(problem), WorkTraits(traits) {
    split_context_.shared_ = &shared;
  }

  /// Called once, before `root` and the use of `fingerprint`. It may run the user's code.
  virtual void prepare() {}
  virtual Piece root() = 0;

  /// Called once by each worker, on its own thread.
  virtual std::unique_ptr<Executor> open_cpu() = 0;
  [[nodiscard]] virtual GpuList list_gpus() const;
  /// `cache` is the GPU layer's own for that device, and lasts as long as the Runtime.
  virtual GpuOffer open_gpu(int number, Opaque& cache);
  virtual Delivery* delivery() { return nullptr; }
  /// Where the root is streamed.
  virtual RowStream* row_stream() { return nullptr; }
  /// Where `has_needs`.
  virtual void list_needs(const Piece& /*piece*/, std::vector<Need>& /*needs*/) const {}

  /// The task's own fingerprint, which is not `fingerprint`.
  [[nodiscard]] virtual Digest parameters() const { return {}; }
  /// What can be seen of the user's task, and of a root that `root_digest` does not cover.
  virtual void add_task_data(DataDigester& /*to*/) const {}
  virtual void add_root_data(DataDigester& /*to*/) const {}
  /// Such as "item 70". `items` are those of the piece that are running, or empty if unknown.
  [[nodiscard]] std::string name_items(const Piece& piece, Interval items) const;
  /// The same for a signal handler, so it must not allocate.
  virtual void write_name(FixedText& name, const Piece& piece, Interval items) const;
  /// Empty unless the piece is an Interval or a Box, or has rows.
  [[nodiscard]] virtual std::span<const Interval> sides_of(const Opaque& /*piece*/) const {
    return {};
  }

  virtual void save_piece(archive::Writer& writer, const Opaque& piece) const = 0;
  virtual Opaque load_piece(archive::Reader& reader) const = 0;
  virtual void save_result(archive::Writer& writer, const Opaque& result) const = 0;
  virtual Opaque load_result(archive::Reader& reader) const = 0;
  /// Whether `load_result` may run the user's code, and so throw on one rank alone.
  [[nodiscard]] virtual bool has_own_load() const { return false; }

  // For the check modes.
  /// Empty unless it has sides.
  [[nodiscard]] virtual std::string name_piece(const Opaque& piece) const;
  /// By the result's own `==`; nothing where it has none.
  [[nodiscard]] virtual std::optional<bool> are_equal(const Opaque& /*one*/,
                                                      const Opaque& /*other*/) const {
    return std::nullopt;
  }

  void stamp(std::span<const std::byte> bytes);
  void stamp(const std::type_info& type);
  /// Does nothing where equal values could differ in their bytes.
  template <class T>
  void stamp_value(const T& value) {
    if constexpr (std::has_unique_object_representations_v<T>)
      stamp(std::as_bytes(std::span(&value, 1)));
  }

  /// It is `replicate`, which each rank does for itself on its CPU. It is not saved, checked or
  /// timed out.
  [[nodiscard]] bool is_internal() const { return start == Start::own_root && has_needs; }
  /// Each worker has one accumulator, and pieces give no results.
  [[nodiscard]] bool tallies() const { return accumulates && mode != MergeMode::reproducible; }

  // These change during the call.
  /// What all ranks must agree on. `stamp` adds to it.
  std::uint64_t fingerprint = 0;
  /// Of a shared root, after `prepare`.
  Digest root_digest;
  /// Checkpoints are made of it.
  bool is_saved = false;
  mutable AtomicSharedState shared;

 protected:
  /// For splitting, which any thread may do.
  [[nodiscard]] const Context& split_context() const { return split_context_; }

 private:
  Context split_context_;
};

}  // namespace rivno::detail
