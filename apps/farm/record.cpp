#include "record.hpp"

#include <fmt/format.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <boost/locale/utf.hpp>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "command_line.hpp"
#include "system.hpp"

namespace farm {
namespace {

using Record = nlohmann::ordered_json;

constexpr std::string_view log_format = "rivno-farm-log";
constexpr int log_version = 1;

std::string heading_start() { return fmt::format(R"({{"format":"{}",)", log_format); }

/// The length of the longest start that is UTF-8, and whether the rest is a character cut short.
std::pair<std::size_t, bool> utf8_start(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (auto next = bytes.begin(); next != bytes.end();) {
    const std::size_t length = next - bytes.begin();
    const utf::code_point code = utf::utf_traits<char>::decode(next, bytes.end());
    if (code == utf::illegal || code == utf::incomplete) return {length, code == utf::incomplete};
  }
  return {bytes.size(), false};
}

// JSON strings hold only Unicode, and a job may print anything.
void put_bytes(Record& record, const std::string& name, std::string_view bytes, bool cut = false) {
  const auto [length, incomplete] = utf8_start(bytes);
  if (length == bytes.size() || (cut && incomplete)) {
    record[name] = bytes.substr(0, length);
    return;
  }
  namespace steps = boost::archive::iterators;
  using Base64 = steps::base64_from_binary<steps::transform_width<const char*, 6, 8>>;
  std::string text(Base64(bytes.data()), Base64(bytes.data() + bytes.size()));
  text.append((4 - text.size() % 4) % 4, '=');
  record[name + "_base64"] = std::move(text);
}

void put_output(Record& record, const std::string& name, const Output& output) {
  put_bytes(record, name, output.kept, output.bytes > output.kept.size());
  record[name + "_bytes"] = output.bytes;
}

Record start_record(const Job& job) {
  Record record{{"line", job.line}, {"copy", job.copy}};
  put_bytes(record, "command", job.command);
  return record;
}

template <class Object>
std::string identity_in(const Object& record) {
  const char* const field = record.contains("command") ? "command" : "command_base64";
  return fmt::format("{} {} {}", record.at("copy").template get<std::int64_t>(), field,
                     record.at(field).template get<std::string>());
}

}  // namespace

std::string new_heading() {
  std::random_device random;
  return fmt::format(R"({}"version":{},"id":"{:08x}{:08x}"}})", heading_start(), log_version,
                     random(), random());
}

std::string record_of(const Job& job, const Attempt& last, std::int64_t attempts) {
  Record record = start_record(job);
  record["status"] = last.status;
  record["timed_out"] = last.timed_out;
  record["daemons_killed"] = last.daemons_killed;
  record["attempts"] = attempts;
  record["seconds"] = std::round(last.seconds * 1e6) / 1e6;
  put_bytes(record, "host", cli::host_name());
  put_output(record, "stdout", last.out);
  put_output(record, "stderr", last.err);
  return record.dump();
}

History::History(std::istream& log, const std::string& path) {
  read_heading(log, path);
  std::string line;
  for (std::int64_t number = 2; std::getline(log, line); ++number) {
    if (read_record(line)) {
      lacks_line_feed_ = log.eof();
    } else if (!log.eof() && line.find_first_not_of(" \t\r") != line.npos) {
      // A kill tears only the last line, so warn about any other. Its job runs again.
      fmt::print(stderr, "rivno-farm: {}:{}: ignoring a damaged record\n", path, number);
    }
  }
  if (log.bad()) throw cli::UsageError(fmt::format("cannot read '{}'", path));
}

void History::read_heading(std::istream& log, const std::string& path) {
  // Bounded, since this may be any file.
  std::string line(1024, '\0');
  log.getline(line.data(), std::ssize(line));
  line.resize(log.gcount() - (log.good() ? 1 : 0));
  const Record heading = Record::parse(line, nullptr, false);
  const bool starts_like_heading =
      heading_start().starts_with(line.substr(0, heading_start().size()));
  if (starts_like_heading && log.eof() && line.find('}') == line.npos) return;
  if (log.fail() || !heading.contains("format") || heading["format"] != log_format) {
    throw cli::UsageError(fmt::format("{}:1: this is not a log of rivno-farm", path));
  }
  if (const Record version = heading.value("version", Record()); version != log_version) {
    throw cli::UsageError(fmt::format("{}:1: the log has version {}, and this program reads {}",
                                      path, version.is_number() ? version.dump() : "unknown",
                                      log_version));
  }
  heading_ = line;
  lacks_line_feed_ = log.eof();
}

bool History::read_record(const std::string& line) {
  try {
    // Not a `Record`, which copies its fields as it grows, by recursion however deep they are.
    const auto record = nlohmann::json::parse(line);
    const bool success = record.at("status").get<int>() == 0;
    succeeded_[identity_in(record)] = success;
    return true;
  } catch (const Record::exception&) {
    return false;
  }
}

std::optional<bool> History::succeeded(const Job& job) const {
  if (succeeded_.empty()) return std::nullopt;
  const auto found = succeeded_.find(identity_in(start_record(job)));
  return found == succeeded_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace farm
