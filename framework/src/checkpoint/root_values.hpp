// The values of `from_root` under `rivno run`. Those that come between two runs are saved with the
// second, and a restart of the same job gets them again. So saved work keeps its random seed.
#pragma once

#include <map>
#include <rivno/detail/work.hpp>

#include "journal.hpp"

namespace rivno::detail {

/// For the thread that makes the program's calls.
class RootValues {
 public:
  explicit RootValues(Journal& journal);

  /// The same on every rank: whether rank 0 must be asked for a saved value.
  [[nodiscard]] bool may_have_next() const;
  /// On rank 0: the saved value that `from_root` returns in place of `fresh`, or else no bytes.
  [[nodiscard]] Bytes saved(const Work& work, const Opaque& fresh);
  /// With what that call does return.
  void note(const Work& work, const Opaque& value);
  /// When a run starts: the values since the run before, for its `Identity`.
  Bytes take();

 private:
  /// Tells a restart from a new job, whose inputs may have been edited.
  struct Job {
    template <class Archive>
    void serialize(Archive& archive) {
      archive(id, slurm_job, requeues, ranks);
    }
    [[nodiscard]] bool continues(const Job& earlier) const;

    std::uint64_t id = 0;
    std::uint64_t slurm_job = 0;
    std::uint64_t requeues = 0;
    std::uint64_t ranks = 0;
  };
  /// By the call's number since the run before, and a hash of the value's type.
  using Values = std::map<std::pair<std::uint64_t, std::uint64_t>, Bytes>;

  Values read_saved();

  Journal& journal_;
  /// Nothing unless `rivno run` started the program.
  std::optional<Job> job_;
  std::uint64_t calls_ = 0;
  Bytes noted_;
  std::optional<Values> saved_;
  bool has_other_ranks_ = false;
};

}  // namespace rivno::detail
