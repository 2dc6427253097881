#include "named_files.hpp"

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <mutex>
#include <rivno/error.hpp>
#include <set>
#include <span>

#include "files/paths.hpp"

namespace rivno::detail {

void refuse_shared_files(const Options& options) {
  const auto files =
      std::to_array<std::pair<const char*, std::string>>({{"checkpoint", options.checkpoint},
                                                          {"topology", options.topology},
                                                          {"report", options.report},
                                                          {"trace", options.trace},
                                                          {"record", options.record},
                                                          {"compare", options.compare}});
  std::size_t earlier = 0;
  for (const auto& [flag, name] : files) {
    for (const auto& [other_flag, other] : std::span(files).first(earlier++)) {
      if (is_same_file(name, other)) {
        throw Error(fmt::format("--{}: '{}' is also the file of --{}", flag, name, other_flag));
      }
    }
  }
}

void spare_own_files(const Options& options, const Options& defaults,
                     const std::vector<std::string>& own_arguments) {
  for (const auto& [flag, field] : {std::pair{"checkpoint", &Options::checkpoint},
                                    {"report", &Options::report},
                                    {"trace", &Options::trace},
                                    {"record", &Options::record}}) {
    const std::string& name = options.*field;
    if (name == defaults.*field) continue;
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
  for (const auto field : {&Options::checkpoint, &Options::report, &Options::trace,
                           &Options::record, &Options::compare}) {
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
