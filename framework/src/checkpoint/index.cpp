#include "index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <rivno/error.hpp>
#include <stdexcept>

#include "base/hash.hpp"

namespace rivno::detail {
namespace {

constexpr std::string_view checkpoint_magic = "RIVNOCKP";
constexpr std::size_t version_end = checkpoint_magic.size() + sizeof checkpoint_version;
/// A record's kind, its run and the length of its contents.
constexpr std::uint64_t frame_bytes = 17;

Error damaged(std::string_view how) {
  return Error(fmt::format("is damaged: {}; remove it to start afresh", how));
}

/// Throws std::length_error for one that is malformed.
void add_record(CheckpointIndex& index, RecordKind kind, std::uint64_t number, ByteView contents,
                std::uint64_t offset) {
  const FileRange place{offset, contents.size()};
  if (kind == RecordKind::arguments) {
    index.arguments[number] = place;
    return;
  }
  if (kind == RecordKind::discard) {
    Reader reader(contents);
    const std::uint64_t end = std::max(read_value<std::uint64_t>(reader), number);
    index.runs.erase(index.runs.lower_bound(number), index.runs.lower_bound(end));
    return;
  }

  require_well_formed(kind == RecordKind::identity || index.runs.contains(number));
  SavedRun& run = index.runs[number];
  if (kind == RecordKind::identity) {
    decode_identity(contents);
    run.identity = place;
  } else if (kind == RecordKind::result) {
    // A run that its time limit cut short may yet go on.
    if (decode_result(contents).shared_state.stop != Stop::time_limit) run.remains.reset();
    run.failure.reset();
    run.result = place;
  } else if (kind == RecordKind::failure) {
    decode_failure(contents);
    run.result = run.remains = std::nullopt;
    run.failure = place;
  } else if (kind == RecordKind::rows) {
    run.rows.emplace_back(decode_rows(contents).items, place);
  } else if (kind == RecordKind::remains) {
    decode_remains(contents);
    run.result = run.failure = std::nullopt;
    run.remains = place;
  } else {
    require_well_formed(kind == RecordKind::witness);
    if (!contents.empty()) decode_witness(contents);
    run.witness = contents.empty() ? std::nullopt : std::optional(place);
  }
}

/// Version 1 was written whole each time: records, a zero, whether the program ended, and a CRC.
CheckpointIndex read_version_1(const Bytes& file) {
  if (file.size() < version_end + sizeof(std::uint64_t)) throw damaged("it is cut short");
  const ByteView body = ByteView(file).first(file.size() - sizeof(std::uint64_t));
  CheckpointIndex index;
  index.version = 1;
  Reader reader(body.subspan(version_end));
  for (RecordKind kind{}; reader(kind), kind != RecordKind{0};) {
    const auto run = read_value<std::uint64_t>(reader);
    const ByteView contents = take_version_1(kind, reader);
    add_record(index, kind, run, contents, contents.data() - file.data());
  }
  index.header.program_ended = read_value<std::uint8_t>(reader) != 0;
  require_well_formed(reader.bytes_left() == 0);

  Reader tail(ByteView(file).subspan(body.size()));
  if (checksum_of(body) != read_value<std::uint64_t>(tail))
    throw damaged("its checksum does not match");
  return index;
}

CheckpointIndex read_version_2(const ReadRange& read, const CheckpointHeader& header) {
  CheckpointIndex index;
  while (index.header.end < header.end) {
    const std::uint64_t start = index.header.end;
    const Bytes frame = read({start, frame_bytes});
    RecordKind kind{};
    std::uint64_t run = 0;
    std::uint64_t size = 0;
    Reader{frame}(kind, run, size);
    require_well_formed(size <= header.end && start + frame_bytes + size <= header.end);

    const Bytes record = read({start, frame_bytes + size});
    index.header.cover(record);
    add_record(index, kind, run, ByteView(record).subspan(frame_bytes), start + frame_bytes);
  }
  if (index.header.checksum != header.checksum) throw damaged("its checksum does not match");
  index.header.program_ended = header.program_ended;
  return index;
}

template <class Read>
CheckpointIndex unless_malformed(const Read& read) {
  try {
    return read();
  } catch (const std::length_error&) {
    throw damaged("it is cut short, or its records are malformed");
  }
}

}  // namespace

void CheckpointHeader::cover(ByteView records) {
  for (Reader reader(records); reader.bytes_left() > 0;) {
    const ByteView rest = reader.rest();
    reader.take(frame_bytes - sizeof(std::uint64_t));
    checksum = hash_bytes(rest.first(frame_bytes + read_block(reader).size()), checksum);
  }
  end += records.size();
}

Bytes encode(const CheckpointHeader& header) {
  Bytes bytes;
  Writer writer(bytes);
  writer.write(checkpoint_magic.data(), checkpoint_magic.size());
  writer(checkpoint_version, header.end, header.checksum, header.program_ended);
  writer(hash_bytes(bytes));
  return bytes;
}

void append_record(Bytes& to, RecordKind kind, std::uint64_t run, ByteView contents) {
  Writer writer(to);
  writer(kind, run);
  write_block(writer, contents);
}

void CheckpointIndex::list(
    const std::function<void(RecordKind, std::uint64_t, FileRange)>& visit) const {
  for (const auto& [hash, place] : arguments) visit(RecordKind::arguments, hash, place);
  for (const auto& [number, run] : runs) {
    visit(RecordKind::identity, number, run.identity);
    if (run.witness) visit(RecordKind::witness, number, *run.witness);
    for (const auto& [items, place] : run.rows) visit(RecordKind::rows, number, place);
    if (run.remains) visit(RecordKind::remains, number, *run.remains);
    if (run.result) visit(RecordKind::result, number, *run.result);
    if (run.failure) visit(RecordKind::failure, number, *run.failure);
  }
}

CheckpointIndex read_index(const ReadRange& read, std::uint64_t file_bytes) {
  const Bytes start = read({0, CheckpointHeader::bytes});
  const std::size_t compared = std::min(start.size(), checkpoint_magic.size());
  if (!std::ranges::equal(ByteView(start).first(compared),
                          std::as_bytes(std::span(checkpoint_magic)).first(compared))) {
    throw Error("is not a Rivno checkpoint");
  }
  return unless_malformed([&] {
    Reader reader(start);
    reader.take(checkpoint_magic.size());
    const auto version = read_value<std::uint32_t>(reader);
    if (version == 1) return read_version_1(read({0, file_bytes}));
    if (version != checkpoint_version) {
      throw Error(fmt::format("has format version {}, and this Rivno reads only versions 1 to {}",
                              version, checkpoint_version));
    }
    const CheckpointHeader header{read_value<std::uint64_t>(reader),
                                  read_value<std::uint64_t>(reader),
                                  read_value<std::uint8_t>(reader) != 0};
    if (encode(header) != start) throw damaged("the checksum of its header does not match");
    if (header.end > file_bytes) throw damaged("it is cut short");
    return read_version_2(read, header);
  });
}

CheckpointIndex read_index(const ReadRange& read, const CheckpointHeader& header) {
  return unless_malformed([&] { return read_version_2(read, header); });
}

}  // namespace rivno::detail
