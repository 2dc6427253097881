#include <cstdlib>
#include <iostream>
#include <rivno/runtime.hpp>

#include "config/flags.hpp"
#include "engine.hpp"

namespace rivno {

Runtime::Runtime(int& argc, char**& argv, Options defaults) {
  const auto [flags, own_arguments] = detail::take_command_line(argc, argv, defaults.bare_flags);
  auto session = std::make_shared<detail::MpiSession>();
  try {
    engine_ = std::make_unique<detail::Engine>(session, MPI_COMM_WORLD, std::move(defaults), flags,
                                               own_arguments);
    return;
  } catch (const Error& error) {
    if (detail::rank_in_world() == 0) std::cerr << std::string("rivno: ") + error.what() + '\n';
  }
  // Whoever initialised MPI: a launcher reports an exit without MPI_Finalize as a crash.
  session.reset();
  if (!detail::is_finalized()) MPI_Finalize();
  std::exit(2);
}

Runtime::Runtime(MPI_Comm communicator, Options options)
    : engine_(std::make_unique<detail::Engine>(std::make_shared<detail::MpiSession>(), communicator,
                                               std::move(options), std::vector<std::string>{})) {}

Runtime::Runtime(MPI_Comm communicator, int& argc, char**& argv, Options defaults) {
  const auto [flags, own_arguments] = detail::take_command_line(argc, argv, defaults.bare_flags);
  engine_ = std::make_unique<detail::Engine>(std::make_shared<detail::MpiSession>(), communicator,
                                             std::move(defaults), flags, own_arguments);
}

Runtime::~Runtime() = default;

int Runtime::rank() const { return engine_->rank(); }
int Runtime::ranks() const { return engine_->ranks(); }
int Runtime::threads() const { return engine_->threads(); }
const Options& Runtime::options() const { return engine_->options(); }
const RunRecord& Runtime::last_record() const { return engine_->last_run(); }
detail::WorkspaceStore& Runtime::workspaces() { return engine_->workspaces(); }

Region Runtime::region(std::string name) const { return {engine_->profiler(), std::move(name)}; }

void Runtime::wait() { engine_->wait(); }

std::shared_ptr<detail::Promise> Runtime::enqueue(std::unique_ptr<detail::Submission> submission,
                                                  const std::vector<AnyFuture>& after) {
  std::vector<std::shared_ptr<detail::Promise>> promises;
  promises.reserve(after.size());
  for (const AnyFuture& future : after) promises.push_back(future.promise_);
  return engine_->submit(std::move(submission), std::move(promises));
}

void Runtime::require_external_effects(const RunOptions& options) const {
  if (ranks() == 1 || options.external_effects) return;
  throw Error(
      "parallel_for cannot run on several ranks, since what its body writes to memory would stay "
      "on whichever rank ran that item; write `out = runtime.transform(inputs, f)` to get the "
      "results on every rank, or pass {.external_effects = true} if the body only writes files or "
      "the like");
}

RunOptions Runtime::named(const char* name, RunOptions options) {
  if (options.name.empty()) options.name = name;
  return options;
}

detail::Opaque Runtime::execute(detail::Work& work, const RunOptions& options,
                                detail::CallTraits call) {
  return engine_->execute(work, options, call);
}

}  // namespace rivno
