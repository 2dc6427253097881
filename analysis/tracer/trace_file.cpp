#include "trace_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <utility>

namespace tracer {
namespace {

void add_item(std::string& list, const std::string& item) {
  list += list.empty() ? item : ',' + item;
}

/// Consecutive receivers with equal traffic make one range, so collectives take little space.
std::string ranges_of(const Tally& tally) {
  const std::map<int, Volume> sorted(tally.to.begin(), tally.to.end());
  std::string ranges;
  for (auto next = sorted.begin(); next != sorted.end();) {
    const auto [first, volume] = *next;
    int last = first;
    for (++next; next != sorted.end() && next->first == last + 1 && next->second == volume; ++next)
      ++last;
    add_item(ranges, '[' + std::to_string(first) + ',' + std::to_string(last) + ',' +
                         std::to_string(volume.bytes) + ',' + std::to_string(volume.messages) +
                         ']');
  }
  return ranges;
}

std::string part_of(const Tally& tally) {
  std::string sent;
  for (std::int64_t step = 0; step <= tally.timeline.last_step(); ++step) {
    add_item(sent, std::to_string(tally.timeline.bytes_in(step)));
  }
  return R"({"to":[)" + ranges_of(tally) + R"(],"sent":[)" + sent + "]}";
}

}  // namespace

// It holds only whole numbers, which the program's locale cannot change.
std::string record_of(const Tallies& tallies) {
  return R"({"step_nanoseconds":)" + std::to_string(tallies.collective.timeline.step_ns()) +
         R"(,"point_to_point":)" + part_of(tallies.point_to_point) + R"(,"collective":)" +
         part_of(tallies.collective) + '}';
}

TraceFile::TraceFile(std::string path)
    : path_(std::move(path)),
      temporary_path_(path_.substr(0, path_.rfind('/') + 1) + ".rivno-" + std::to_string(getpid()) +
                      ".tmp"),
      file_(std::fopen(temporary_path_.c_str(), "we")) {
  check(file_ != nullptr);
  put(R"({"format":"rivno-flows","version":1,"ranks":[)");
}

TraceFile::~TraceFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::remove(temporary_path_.c_str());
}

void TraceFile::add(const std::string& record) {
  put((std::exchange(is_first_, false) ? "\n" : ",\n") + record);
}

void TraceFile::commit() {
  put("\n]}\n");
  if (error_ == 0) check(std::fclose(std::exchange(file_, nullptr)) == 0);
  if (error_ == 0) check(std::rename(temporary_path_.c_str(), path_.c_str()) == 0);
}

bool TraceFile::report_failure() const {
  if (error_ == 0) return false;
  std::fprintf(stderr, "rivno: cannot write '%s': %s\n", path_.c_str(), std::strerror(error_));
  return true;
}

void TraceFile::put(const std::string& text) {
  if (error_ == 0) check(std::fputs(text.c_str(), file_) >= 0);
}

void TraceFile::check(bool succeeded) {
  if (!succeeded) error_ = errno;
}

}  // namespace tracer
