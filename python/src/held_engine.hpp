// The runtime behind an Executor or a Runtime.
#pragma once

#include <mutex>
#include <rivno/error.hpp>

#include "runtime/engine.hpp"

namespace rivno::python {

/// The options that Python's keywords set.
struct Keywords {
  [[nodiscard]] Options options() const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(threads, progress, stats, report, trace, checkpoint, resume, resume_anyway,
            reproducible);
  }

  int threads = 0;
  bool progress = false;
  bool stats = false;
  std::string report;
  std::string trace;
  std::string checkpoint;
  bool resume = false;
  bool resume_anyway = false;
  bool reproducible = false;
};

class HeldEngine : boost::noncopyable {
 public:
  /// Collective.
  HeldEngine(MPI_Comm comm, const Keywords& keywords);
  ~HeldEngine();

  detail::Engine* operator->() const { return engine_.get(); }

  /// The program has not run to its end, and its checkpoint must say so.
  void note_failure() { has_failed_ = true; }

  /// Pools that share the engine hold this during a run.
  std::mutex turn;

 private:
  std::unique_ptr<detail::Engine> engine_;
  bool has_failed_ = false;
};

}  // namespace rivno::python
