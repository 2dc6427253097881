#include "wire.hpp"

#include <rivno/detail/archive.hpp>

namespace rivno::detail {

template <class Archive>
void serialize(Archive& archive, Header& header) {
  archive(header.job, header.kind, header.is_result, header.fingerprint);
}

template <class Archive>
void serialize(Archive& archive, Failure& failure) {
  archive(failure.text, failure.kind);
}

template <class Archive>
void serialize(Archive& archive, SharedState& shared_state) {
  archive(shared_state.best, shared_state.best_left_open, shared_state.stop, shared_state.signalled,
          shared_state.epoch_wanted);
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
  archive(cost_samples.costs, cost_samples.worst_item_seconds);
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
  archive(part.segments, part.loose, part.best_done, part.is_own_part, part.witness);
}

namespace {

template <class T>
void load_count(Reader& reader, std::vector<T>& list) {
  std::size_t count = 0;
  reader(count);
  list.resize(count);
}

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
  load_count(reader, range.pieces);
  for (Piece& piece : range.pieces) {
    reader(piece.path, piece.size, piece.right_order, piece.leaf, piece.priority);
    piece.value = checked(reader, work.load_piece(reader));
  }
}

}  // namespace

Header header_of(const Packet& packet) {
  Header header;
  Reader{*packet}(header);
  return header;
}

Packet encode(const Message& message, const Work* work) {
  if (message.result) return message.result;
  auto bytes = std::make_shared<Bytes>();
  bytes->reserve(256);
  Writer writer(*bytes);
  writer(Header{message.job, message.kind, false, work != nullptr ? work->fingerprint : 0});
  if (carries_data_digest(message.kind)) write_block(writer, message.data_digest);
  writer(message.failure, message.records, message.sent_at, message.speed, message.shared_state,
         message.epoch, message.cost_samples, message.loan.size(), message.partials.size());
  if (message.kind == Kind::progress) writer(message.progress);
  if (message.kind == Kind::snapshot) writer(message.snapshot);
  for (const WorkRange& range : message.loan) save_range(writer, range, *work);
  for (const PartialResult& partial : message.partials) {
    writer(partial.left, partial.right);
    save_result(writer, partial.result, *work);
  }
  return bytes;
}

Message decode(const Arrival& arrival, const Work* work) {
  Reader reader(*arrival.packet);
  Header header;
  reader(header);
  Message message;
  message.kind = header.kind;
  message.job = header.job;
  message.from = arrival.from;
  if (header.is_result) {
    message.result = arrival.packet;
    return message;
  }
  if (carries_data_digest(header.kind)) message.data_digest = read_block(reader);
  reader(message.failure, message.records, message.sent_at, message.speed, message.shared_state,
         message.epoch, message.cost_samples);
  load_count(reader, message.loan);
  load_count(reader, message.partials);
  if (header.kind == Kind::progress) reader(message.progress);
  if (header.kind == Kind::snapshot) reader(message.snapshot);
  for (WorkRange& range : message.loan) load_range(reader, range, *work);
  for (PartialResult& partial : message.partials) {
    reader(partial.left, partial.right);
    partial.result = load_result(reader, *work);
  }
  return message;
}

Packet encode_result(JobId job, const TuningHints& hints, const Opaque& result, const Work& work) {
  auto bytes = std::make_shared<Bytes>();
  Writer writer(*bytes);
  writer(Header{job, Kind::finish, true, work.fingerprint}, hints, work.shared.shared_state());
  save_result(writer, result, work);
  return bytes;
}

TuningHints decode_hints(const Packet& packet) {
  Header header;
  TuningHints hints;
  Reader{*packet}(header, hints);
  return hints;
}

Opaque decode_result(const Packet& packet, const Work& work) {
  Reader reader(*packet);
  Header header;
  TuningHints hints;
  SharedState shared_state;
  reader(header, hints, shared_state);
  work.shared.adopt(shared_state);
  return load_result(reader, work);
}

}  // namespace rivno::detail
