#include "fence.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

#include "run_protocol.hpp"

namespace rivno::detail {

std::uint64_t number_in_variable(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : 0;
}

std::optional<Fence> Fence::of_process() {
  const char* const folder = std::getenv(run_variable::state);
  const std::uint64_t number = number_in_variable(run_variable::start);
  if (folder == nullptr || number == 0) return std::nullopt;
  return Fence{folder, number_in_variable(run_variable::job), number};
}

std::filesystem::path Fence::token() const {
  return state / ("start-" + std::to_string(job) + "-" + std::to_string(start));
}

void Fence::check() const {
  // Over NFS, opening asks the server, where `stat` may answer from a cache.
  if (std::ifstream(token())) return;
  throw std::runtime_error("has been taken over by a later start, or else this host cannot see '" +
                           state.string() + "', which must be on a shared file system");
}

std::filesystem::path Fence::draft_of(const std::filesystem::path& file) const {
  return file.string() + ".rivno-draft-" + std::to_string(start);
}

void Fence::remove_older_drafts(const std::filesystem::path& file) const {
  for (Fence older{state, job, 1}; older.start < start; ++older.start)
    unlink(older.draft_of(file).c_str());
}

}  // namespace rivno::detail
