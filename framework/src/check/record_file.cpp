#include "record_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <rivno/error.hpp>

#include "base/blocks.hpp"

namespace rivno::detail {
namespace {

constexpr std::string_view record_magic = "RIVNOREC";
constexpr std::uint32_t record_version = 1;
// The budgets of all runs, with their names, come to less.
constexpr std::uintmax_t most_record_bytes = 128 << 20;

Error file_trouble(std::string_view verb) {
  return Error(fmt::format("cannot be {}: {}", verb, std::strerror(errno)));
}

std::filesystem::path draft_of(const std::filesystem::path& path) {
  return fmt::format("{}.rivno-draft-{}", path.string(), getpid());
}

Bytes first_bytes(const std::filesystem::path& path, std::size_t count) {
  Bytes bytes(count);
  std::ifstream in(path, std::ios::binary);
  if (!in.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    throw file_trouble("read");
  return bytes;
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

std::uint64_t checksum_of(ByteView bytes) {
  Checksum sum;
  sum.process_bytes(bytes.data(), bytes.size());
  return sum.checksum();
}

// Cereal would trust a length, and a bool's byte.
RecordedRun read_recorded_run(Reader& reader) {
  RecordedRun run;
  run.name = read_text(reader);
  std::uint64_t entries = 0;
  for (reader(run.problem, entries); entries > 0; --entries) {
    LogEntry& entry = run.entries.emplace_back();
    std::uint8_t is_abridged = 0;
    reader(entry.path, entry.items, entry.of, is_abridged);
    entry.is_abridged = is_abridged != 0;
    const ByteView value = read_block(reader);
    entry.value.assign(value.begin(), value.end());
    Token token;
    for (Tokens tokens(value); tokens.next(token);) {
    }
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
  return first_bytes(path, size);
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
      std::uint64_t number = 0;
      reader(number);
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
    if (!starts_as_record(first_bytes(path, size))) {
      throw Error("would replace a file that is not a Rivno record");
    }
  }
  if (!std::ofstream(draft_of(path))) throw file_trouble("written");
  std::filesystem::remove(draft_of(path), ignored);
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
  std::ofstream out(draft, std::ios::binary);
  out.write(reinterpret_cast<const char*>(file.data()), std::ssize(file));
  out.close();
  if (out && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  throw file_trouble("written");
}

}  // namespace rivno::detail
