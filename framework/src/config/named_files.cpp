#include "named_files.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <mutex>
#include <rivno/error.hpp>
#include <set>
#include <span>

#include "files/paths.hpp"

namespace rivno::detail {
namespace {

struct FileFlag {
  const char* name;
  std::string Options::* path;
  bool is_written = true;
};

constexpr auto file_flags = std::to_array<FileFlag>({{"checkpoint", &Options::checkpoint},
                                                     {"topology", &Options::topology, false},
                                                     {"report", &Options::report},
                                                     {"trace", &Options::trace},
                                                     {"record", &Options::record},
                                                     {"compare", &Options::compare, false}});

}  // namespace

void refuse_shared_files(const Options& options) {
  for (std::size_t earlier = 0; const FileFlag& flag : file_flags) {
    const std::string& name = options.*flag.path;
    for (const FileFlag& other : std::span(file_flags).first(earlier++)) {
      if (!is_same_file(name, options.*other.path)) continue;
      throw Error(fmt::format("--{}: '{}' is also the file of --{}", flag.name, name, other.name));
    }
  }
}

void spare_own_files(const Options& options, const Options& defaults,
                     const std::vector<std::string>& own_arguments) {
  for (const auto& [flag, field, is_written] : file_flags) {
    const std::string& name = options.*field;
    if (!is_written || name == defaults.*field) continue;
    for (const std::string& word : own_arguments) {
      if (is_same_file(name, word) || is_same_file(name, word.substr(word.find('=') + 1))) {
        throw Error(
            fmt::format("--{} would write '{}', which the program's argument '{}' names too; "
                        "choose another file",
                        flag, name, word));
      }
    }
  }
}

void number_files(Options& options, const Options& defaults, int first_world_rank) {
  if (first_world_rank == 0) return;
  for (const auto& [flag, field, is_written] : file_flags) {
    if (field == &Options::topology) continue;
    std::filesystem::path path = options.*field;
    std::error_code ignored;
    if (options.*field == defaults.*field || std::filesystem::is_other(path, ignored)) continue;
    options.*field =
        path.replace_extension(fmt::format(".{}{}", first_world_rank, path.extension().string()));
  }
}

void claim_checkpoint(const std::string& name) {
  static std::mutex mutex;
  static std::set<std::filesystem::path> claimed;
  const std::lock_guard lock(mutex);
  if (claimed.insert(std::filesystem::absolute(name)).second) return;
  throw Error(
      fmt::format("the checkpoint '{}' was given to an earlier Runtime of this process; keep one "
                  "Runtime, or give each a file of its own",
                  name));
}

}  // namespace rivno::detail
