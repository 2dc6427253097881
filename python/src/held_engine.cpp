#include "held_engine.hpp"

#include <csignal>

namespace rivno::python {

Options Keywords::options() const {
  return {.threads = threads,
          .reproducible = reproducible,
          .progress = progress,
          .stats = stats,
          .report = report,
          .bare_flags = false,
          .checkpoint = checkpoint,
          .resume = resume,
          .trace = trace,
          .resume_anyway = resume_anyway};
}

HeldEngine::HeldEngine(MPI_Comm comm, const Keywords& keywords) {
  struct sigaction of_python{};
  sigaction(SIGINT, nullptr, &of_python);
  engine_ = std::make_unique<detail::Engine>(std::make_shared<detail::MpiSession>(), comm,
                                             keywords.options(), std::vector<std::string>{},
                                             std::vector<std::string>{});
  // A checkpoint's handler would end the process, which may be a notebook's kernel.
  if (detail::ranks_in_world() == 1) sigaction(SIGINT, &of_python, nullptr);
}

// The engine takes an exception that destroys it for the sign of a failed program.
HeldEngine::~HeldEngine() {
  if (!has_failed_) return;
  try {
    const std::unique_ptr<detail::Engine> unwound = std::move(engine_);
    throw Error("the program has failed");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace rivno::python
