#include "wire.hpp"

#include <cstring>
#include <rivno/detail/archive.hpp>
#include <rivno/detail/guard.hpp>

#include "base/out_of_memory.hpp"

namespace rivno::detail {

template <class Archive>
void serialize(Archive& archive, Failure& failure) {
  archive(failure.text, failure.kind);
}

template <class Archive>
void serialize(Archive& archive, GpuRecord& gpu) {
  archive(gpu.number, gpu.model, gpu.busy_seconds, gpu.items, gpu.account);
}

template <class Archive>
void serialize(Archive& archive, RankRecord& record) {
  archive(record.rank, record.workers, record.busy_seconds, record.items, record.gpus,
          record.pieces, record.messages, record.steals, record.io_wait_seconds,
          record.peak_buffer_bytes, record.bytes_moved, record.accounts, record.profile);
}

template <class Archive>
void serialize(Archive& archive, CostSamples& cost_samples) {
  archive(cost_samples.costs, cost_samples.worst_item_seconds, cost_samples.seconds);
}

template <class Archive>
void serialize(Archive& archive, PackedPiece& piece) {
  archive(piece.done, piece.leaf, piece.path, piece.size, piece.right_order, piece.priority,
          piece.value);
}

template <class Archive>
void serialize(Archive& archive, Segment& segment) {
  archive(segment.left, segment.right, segment.pieces);
}

template <class Archive>
void serialize(Archive& archive, RankSnapshot& part) {
  archive(part.segments, part.loose, part.best_done, part.ranks, part.witness);
}

namespace {

// A user's `load` that disagrees with its `save` would shift all that follows, and turn cuts into
// nonsense that no rank ever answers for. A mark after each value catches it on the spot.
constexpr std::uint32_t end_mark = 0x6f6e7672;

Opaque checked(Reader& reader, Opaque value) {
  std::uint32_t mark = 0;
  reader(mark);
  if (mark != end_mark) throw std::length_error("load does not read what save wrote");
  return value;
}

void save_result(Writer& writer, const Opaque& result, const Work& work) {
  writer(static_cast<bool>(result));
  if (!result) return;
  work.save_result(writer, result);
  writer(end_mark);
}

Opaque load_result(Reader& reader, const Work& work) {
  bool present = false;
  reader(present);
  return present ? checked(reader, work.load_result(reader)) : Opaque{};
}

void save_range(Writer& writer, const WorkRange& range, const Work& work) {
  writer(range.left, range.right, range.pieces.size());
  for (const Piece& piece : range.pieces) {
    writer(piece.path, piece.size, piece.right_order, piece.leaf, piece.priority);
    work.save_piece(writer, piece.value);
    writer(end_mark);
  }
}

void load_range(Reader& reader, WorkRange& range, const Work& work) {
  reader(range.left, range.right);
  range.pieces.resize(read_value<std::size_t>(reader));
  for (Piece& piece : range.pieces) {
    reader(piece.path, piece.size, piece.right_order, piece.leaf, piece.priority);
    piece.value = checked(reader, work.load_piece(reader));
  }
}

// While an exception is being handled. A user's `load` does not say how much it asked for.
[[noreturn]] void rethrow_from_unpacking(const Packet& packet) {
  if (current_text().starts_with(OutOfMemory::plain_text))
    throw OutOfMemory("unpacking a message of", packet->size());
  throw;
}

// The fields that need none of the user's code. `Fields` is a Message, const or not.
template <class Archive, class Fields>
void serialize_body(Archive& archive, Fields& message) {
  if (message.kind == Kind::steal) archive(message.speed, message.is_probe);
  if (message.kind == Kind::refusal) archive(message.spare_seconds);
  if (message.kind == Kind::loan) archive(message.sent_at);
  if (message.kind == Kind::results) archive(message.cost_samples, message.reports);
  if (message.kind == Kind::closed) archive(message.records);
  if (message.kind == Kind::progress) archive(message.progress);
  if (message.kind == Kind::snapshot) archive(message.snapshot);
  if (ends_a_job(message.kind) || message.kind == Kind::left) archive(message.failure);
}

}  // namespace

Header header_of(const Packet& packet) {
  Header header;
  std::memcpy(&header, packet->data(), sizeof header);
  return header;
}

Packet encode(const Message& message, const Work* work) {
  if (message.result) return message.result;
  auto bytes = std::make_shared<Bytes>();
  bytes->reserve(512 + sizeof(WorkerReport) * message.reports.size());
  Writer writer(*bytes);
  writer(Header{message.job, message.kind, false, false, work != nullptr ? work->fingerprint : 0,
                message.epoch, message.shared_state});
  if (carries_data_digest(message.kind)) write_block(writer, message.data_digest);
  serialize_body(writer, message);
  if (!carries_work(message.kind)) return bytes;
  writer(message.loan.size(), message.partials.size());
  for (const WorkRange& range : message.loan) save_range(writer, range, *work);
  for (const PartialResult& partial : message.partials) {
    writer(partial.left, partial.right);
    save_result(writer, partial.result, *work);
  }
  return bytes;
}

Message decode(const Arrival& arrival, const Work* work) try {
  Reader reader(*arrival.packet);
  const auto header = read_value<Header>(reader);
  Message message;
  message.kind = header.kind;
  message.job = header.job;
  message.from = arrival.from;
  if (header.is_result) {
    message.result = arrival.packet;
    return message;
  }
  message.epoch = header.epoch;
  message.shared_state = header.shared_state;
  if (carries_data_digest(header.kind)) message.data_digest = read_block(reader);
  serialize_body(reader, message);
  if (!carries_work(header.kind)) return message;
  message.loan.resize(read_value<std::size_t>(reader));
  message.partials.resize(read_value<std::size_t>(reader));
  for (WorkRange& range : message.loan) load_range(reader, range, *work);
  for (PartialResult& partial : message.partials) {
    reader(partial.left, partial.right);
    partial.result = load_result(reader, *work);
  }
  return message;
} catch (...) {
  rethrow_from_unpacking(arrival.packet);
}

Packet encode_result(JobId job, const TuningHints& hints, const Opaque& result, const Work& work) {
  auto bytes = std::make_shared<Bytes>();
  bytes->reserve(256);
  Writer writer(*bytes);
  writer(Header{job, Kind::finish, true, result && work.has_own_load(), work.fingerprint, 0,
                work.shared.shared_state()},
         hints);
  save_result(writer, result, work);
  return bytes;
}

Opaque decode_result(const Packet& packet, const Work& work, TuningHints& hints) try {
  Reader reader(*packet);
  work.shared.adopt(read_value<Header>(reader).shared_state);
  reader(hints);
  return load_result(reader, work);
} catch (...) {
  rethrow_from_unpacking(packet);
}

bool may_fail_to_load(const Packet& result) {
  return header_of(result).has_own_load || result->size() > Transport::most_short_bytes;
}

}  // namespace rivno::detail
