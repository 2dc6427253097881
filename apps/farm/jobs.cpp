#include "jobs.hpp"

#include <unordered_map>

#include "text_file.hpp"

namespace farm {

std::vector<Job> read_jobs(const std::string& path) {
  // Linux's limit on the length of one argument to a program.
  constexpr std::size_t max_command_bytes = (128 << 10) - 1;
  cli::TextFile file(path, max_command_bytes);
  std::vector<Job> jobs;
  std::unordered_map<std::string, std::int64_t> copies;
  while (const auto line = file.next_line()) {
    const std::size_t first = line->find_first_not_of(" \t\f");
    if (first == line->npos || (*line)[first] == '#') continue;
    // The halves of a continued command would run as two jobs, and either could do harm.
    const std::size_t backslashes = line->size() - (line->find_last_not_of('\\') + 1);
    if (backslashes % 2 == 1) throw file.error("a command cannot continue on the next line");
    std::string command(*line);
    const std::int64_t copy = ++copies[command];
    jobs.push_back({file.line_number(), copy, std::move(command)});
  }
  return jobs;
}

}  // namespace farm
