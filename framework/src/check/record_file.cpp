#include "record_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <rivno/error.hpp>

#include "base/blocks.hpp"
#include "base/posix_file.hpp"
#include "files/paths.hpp"

namespace rivno::detail {
namespace {

constexpr std::string_view record_magic = "RIVNOREC";
constexpr std::uint32_t record_version = 1;
// The budgets of all runs, with their names, come to less.
constexpr std::uintmax_t most_record_bytes = 128 << 20;

std::filesystem::path draft_of(const std::filesystem::path& path) {
  return fmt::format("{}.rivno-draft-{}", path.string(), getpid());
}

std::uintmax_t regular_size(const std::filesystem::path& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) throw Error("cannot be read: " + error.message());
  if (!std::filesystem::is_regular_file(status)) throw Error("is not a regular file");
  return std::filesystem::file_size(path);
}

bool starts_as_record(ByteView file) {
  return file.empty() || std::memcmp(file.data(), record_magic.data(),
                                     std::min(file.size(), record_magic.size())) == 0;
}

// Cereal would trust a length, and a bool's byte.
RecordedRun read_recorded_run(Reader& reader) {
  RecordedRun run;
  run.name = read_text(reader);
  std::uint64_t entries = 0;
  for (reader(run.problem, entries); entries > 0; --entries) {
    LogEntry& entry = run.entries.emplace_back();
    reader(entry.path, entry.items, entry.of);
    entry.is_abridged = read_value<std::uint8_t>(reader) != 0;
    entry.value = read_value_tree(reader);
  }
  return run;
}

}  // namespace

std::size_t Recording::budget_bytes(std::uint64_t run) {
  constexpr double most_bytes = 4 << 20;
  constexpr double least_bytes = 600;
  const double age = std::max(1.0, static_cast<double>(run + 1) / 4);
  return static_cast<std::size_t>(std::max(least_bytes, most_bytes / (age * std::sqrt(age))));
}

Bytes load_record_file(const std::filesystem::path& path) {
  const std::uintmax_t size = regular_size(path);
  if (size > most_record_bytes) throw Error("is not a Rivno record: it is too large for one");
  return PosixFile(path, O_RDONLY).read({0, size});
}

Recording parse_recording(ByteView file) {
  if (file.empty()) throw Error("is empty");
  if (!starts_as_record(file)) throw Error("is not a Rivno record");
  std::uint32_t version = 0;
  std::uint64_t sum = 0;
  if (file.size() < record_magic.size() + sizeof version + sizeof sum) {
    throw Error("is damaged: it is cut short");
  }
  const ByteView body = file.first(file.size() - sizeof sum);
  Reader reader(body.subspan(record_magic.size()));
  reader(version);
  if (version != record_version) {
    throw Error(fmt::format("has format version {}, and this Rivno reads only version {}", version,
                            record_version));
  }
  Reader{file.last(sizeof sum)}(sum);
  if (sum != checksum_of(body)) throw Error("is damaged: its checksum does not match");
  Recording recording;
  try {
    reader(recording.all_runs);
    while (reader.bytes_left() > 0) {
      const auto number = read_value<std::uint64_t>(reader);
      recording.runs[number] = read_recorded_run(reader);
    }
  } catch (const std::length_error&) {
    throw Error("is damaged: its entries are malformed");
  }
  return recording;
}

void claim_record_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) {
    const std::uintmax_t size = std::min<std::uintmax_t>(regular_size(path), record_magic.size());
    if (!starts_as_record(PosixFile(path, O_RDONLY).read({0, size}))) {
      throw Error("would replace a file that is not a Rivno record");
    }
  }
  if (const auto cause = why_unwritable(draft_of(path)))
    throw Error("cannot be written: " + *cause);
}

void save_recording(const Recording& recording, const std::filesystem::path& path) {
  Bytes file;
  Writer writer(file);
  writer.write(record_magic.data(), record_magic.size());
  writer(record_version, recording.all_runs);
  for (const auto& [number, run] : recording.runs)
    writer(number, run.name, run.problem, run.entries);
  writer(checksum_of(file));
  const std::filesystem::path draft = draft_of(path);
  try {
    const PosixFile out(draft, O_WRONLY | O_CREAT | O_TRUNC);
    out.write(0, file);
    // Some file systems report a full disk only now.
    out.sync();
    std::filesystem::rename(draft, path);
  } catch (const std::system_error& error) {
    unlink(draft.c_str());
    throw Error("cannot be written: " + error.code().message());
  }
}

}  // namespace rivno::detail
