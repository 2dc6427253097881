#include "wire.hpp"

#include <rivno/detail/archive.hpp>

#include "checkpoint/format.hpp"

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
void serialize(Archive& archive, Tidings& tidings) {
  archive(tidings.best, tidings.best_left_open, tidings.stop, tidings.signalled,
          tidings.epoch_wanted);
}

template <class Archive>
void serialize(Archive& archive, GpuRecord& gpu) {
  archive(gpu.number, gpu.model, gpu.busy_seconds, gpu.items, gpu.account);
}

template <class Archive>
void serialize(Archive& archive, RankRecord& record) {
  archive(record.rank, record.workers, record.busy_seconds, record.items, record.gpus,
          record.pieces, record.messages, record.steals, record.io_wait_seconds,
          record.peak_buffer_bytes, record.bytes_moved, record.accounts, record.notes);
}

template <class Archive>
void serialize(Archive& archive, Findings& findings) {
  archive(findings.costs, findings.worst_item_seconds);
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

void save_stretch(Writer& writer, const Stretch& stretch, const Work& work) {
  writer(stretch.left, stretch.right, stretch.pieces.size());
  for (const Piece& piece : stretch.pieces) {
    writer(piece.path, piece.size, piece.right_order, piece.leaf, piece.priority);
    work.save_piece(writer, piece.value);
    writer(end_mark);
  }
}

void load_stretch(Reader& reader, Stretch& stretch, const Work& work) {
  reader(stretch.left, stretch.right);
  load_count(reader, stretch.pieces);
  for (Piece& piece : stretch.pieces) {
    reader(piece.path, piece.size, piece.right_order, piece.leaf, piece.priority);
    piece.value = checked(reader, work.load_piece(reader));
  }
}

void save_share(Writer& writer, const Share& share) {
  writer(share.best_done, share.is_own_part, share.segments.size());
  for (const Segment& segment : share.segments) {
    writer(segment.left, segment.right);
    write_relics(writer, segment.relics);
  }
  write_relics(writer, share.loose);
}

void load_share(Reader& reader, Share& share) {
  reader(share.best_done, share.is_own_part);
  load_count(reader, share.segments);
  for (Segment& segment : share.segments) {
    reader(segment.left, segment.right);
    segment.relics = read_relics(reader);
  }
  share.loose = read_relics(reader);
}

}  // namespace

Header header_of(const Letter& letter) {
  Header header;
  Reader{*letter}(header);
  return header;
}

ByteView data_digest_of(const Letter& letter) {
  Reader reader(*letter);
  read_value<Header>(reader);
  return read_block(reader);
}

Letter encode(const Message& message, const Work* work, ByteView data_digest) {
  if (message.result) return message.result;
  auto bytes = std::make_shared<Bytes>();
  bytes->reserve(256);
  Writer writer(*bytes);
  writer(Header{message.job, message.kind, false, work != nullptr ? work->fingerprint : 0});
  if (carries_data_digest(message.kind)) write_block(writer, data_digest);
  writer(message.failure, message.records, message.sent_at, message.speed, message.tidings,
         message.epoch, message.findings, message.loan.size(), message.spans.size());
  if (message.kind == Kind::progress) writer(message.headway);
  if (message.kind == Kind::snapshot) save_share(writer, message.share);
  for (const Stretch& stretch : message.loan) save_stretch(writer, stretch, *work);
  for (const Span& span : message.spans) {
    writer(span.left, span.right);
    save_result(writer, span.result, *work);
  }
  return bytes;
}

Message decode(const Arrival& arrival, const Work* work) {
  Reader reader(*arrival.letter);
  Header header;
  reader(header);
  Message message;
  message.kind = header.kind;
  message.job = header.job;
  message.from = arrival.from;
  if (header.is_result) {
    message.result = arrival.letter;
    return message;
  }
  if (carries_data_digest(header.kind)) read_block(reader);
  reader(message.failure, message.records, message.sent_at, message.speed, message.tidings,
         message.epoch, message.findings);
  load_count(reader, message.loan);
  load_count(reader, message.spans);
  if (header.kind == Kind::progress) reader(message.headway);
  if (header.kind == Kind::snapshot) load_share(reader, message.share);
  for (Stretch& stretch : message.loan) load_stretch(reader, stretch, *work);
  for (Span& span : message.spans) {
    reader(span.left, span.right);
    span.result = load_result(reader, *work);
  }
  return message;
}

Letter encode_result(JobId job, const Lesson& lesson, const Opaque& result, const Work& work) {
  auto bytes = std::make_shared<Bytes>();
  Writer writer(*bytes);
  writer(Header{job, Kind::finish, true, work.fingerprint}, lesson, work.beacon.tidings());
  save_result(writer, result, work);
  return bytes;
}

Lesson decode_lesson(const Letter& letter) {
  Header header;
  Lesson lesson;
  Reader{*letter}(header, lesson);
  return lesson;
}

Opaque decode_result(const Letter& letter, const Work& work) {
  Reader reader(*letter);
  Header header;
  Lesson lesson;
  Tidings tidings;
  reader(header, lesson, tidings);
  work.beacon.adopt(tidings);
  return load_result(reader, work);
}

}  // namespace rivno::detail
