#include "format.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>

namespace rivno::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

template <class T>
T read_choice(Reader& reader, T last) {
  const auto code = read_value<std::uint8_t>(reader);
  require_well_formed(code <= static_cast<std::uint8_t>(last));
  return static_cast<T>(code);
}

double read_score(Reader& reader) {
  const auto score = read_value<double>(reader);
  require_well_formed(!std::isnan(score));
  return score;
}

template <class... Values>
Bytes encode_values(const Values&... values) {
  Bytes contents;
  Writer{contents}(values...);
  return contents;
}

// These five read the fields that version 1 has too.
Identity read_identity(Reader& reader) {
  return {read_text(reader),
          read_value<std::uint64_t>(reader),
          read_value<std::uint64_t>(reader),
          read_choice(reader, MergeMode::reproducible),
          read_value<std::uint64_t>(reader),
          std::nullopt};
}

SavedResult read_result(Reader& reader) {
  SavedResult result;
  result.shared_state = {read_score(reader), read_score(reader), read_choice(reader, Stop::task)};
  if (read_choice(reader, true)) result.value = read_block(reader);
  return result;
}

SavedFailure read_failure(Reader& reader) {
  return {{read_text(reader), read_choice(reader, Failure::Kind::stopped)}};
}

SavedBlock read_rows(Reader& reader) {
  const auto count = read_value<std::uint64_t>(reader);
  const ByteView rows = read_block(reader);
  Reader start(rows);
  const auto first = read_value<std::int64_t>(start);
  const Interval items{first, static_cast<std::int64_t>(static_cast<std::uint64_t>(first) + count)};
  require_well_formed(items.size() == count);
  return {items, rows};
}

Remains read_remains(Reader& reader) {
  Remains remains;
  remains.on_gpus = read_choice(reader, true);
  remains.snapshot.best_done = read_score(reader);
  for (auto count = read_value<std::uint64_t>(reader); count > 0; --count) {
    PackedPiece& piece = remains.snapshot.pieces.emplace_back();
    piece.done = read_choice(reader, true);
    reader(piece.right_order);
    if (!piece.done) {
      piece.leaf = read_choice(reader, true);
      reader(piece.path, piece.size);
      piece.priority = read_score(reader);
    }
    piece.value = read_bytes(reader);
  }
  require_well_formed(!remains.snapshot.pieces.empty());
  return remains;
}

}  // namespace

void require_well_formed(bool holds) {
  if (!holds) throw std::length_error("malformed");
}

Bytes encode(const Identity& identity) {
  const Identity::Inputs& inputs = identity.inputs.value();
  Bytes contents = encode_values(identity.task, identity.root, identity.parameters, identity.mode,
                                 identity.grain, inputs.items, inputs.arguments, inputs.root_values,
                                 inputs.data);
  if (!identity.kept_root_values.empty()) Writer{contents}(identity.kept_root_values);
  return contents;
}

Identity decode_identity(ByteView contents) {
  Reader reader(contents);
  Identity identity = read_identity(reader);
  if (reader.bytes_left() == 0) return identity;
  identity.inputs = {read_value<std::uint64_t>(reader), read_value<std::uint64_t>(reader),
                     read_value<std::uint64_t>(reader), read_bytes(reader)};
  if (reader.bytes_left() > 0) identity.kept_root_values = read_bytes(reader);
  return identity;
}

Bytes encode(const SavedResult& result) {
  Bytes contents;
  Writer writer(contents);
  writer(result.shared_state.best, result.shared_state.best_left_open, result.shared_state.stop,
         result.value.has_value());
  if (result.value) write_block(writer, *result.value);
  writer(result.time_limit);
  return contents;
}

SavedResult decode_result(ByteView contents) {
  Reader reader(contents);
  SavedResult result = read_result(reader);
  if (reader.bytes_left() > 0) reader(result.time_limit);
  return result;
}

Bytes encode(const SavedFailure& failure) {
  return encode_values(failure.failure.text, failure.failure.kind, failure.time_limit,
                       failure.rows_passed.value_or(0));
}

SavedFailure decode_failure(ByteView contents) {
  Reader reader(contents);
  SavedFailure failure = read_failure(reader);
  if (reader.bytes_left() > 0) reader(failure.time_limit, failure.rows_passed.emplace());
  return failure;
}

Bytes encode(const SavedBlock& block) {
  Bytes contents;
  Writer writer(contents);
  writer(block.items.size());
  write_block(writer, block.rows);
  return contents;
}

SavedBlock decode_rows(ByteView contents) {
  Reader reader(contents);
  return read_rows(reader);
}

Bytes encode(const Remains& remains) {
  Bytes contents;
  Writer writer(contents);
  writer(remains.on_gpus, remains.snapshot.best_done,
         std::uint64_t{remains.snapshot.pieces.size()});
  for (const PackedPiece& piece : remains.snapshot.pieces) {
    writer(piece.done, piece.right_order);
    if (!piece.done) writer(piece.leaf, piece.path, piece.size, piece.priority);
    write_block(writer, piece.value);
  }
  write_block(writer, remains.snapshot.witness);
  return contents;
}

Remains decode_remains(ByteView contents) {
  Reader reader(contents);
  Remains remains = read_remains(reader);
  if (reader.bytes_left() > 0) remains.snapshot.witness = read_bytes(reader);
  return remains;
}

Bytes encode(const Sample& witness) {
  return encode_values(witness.path, witness.size, witness.piece, witness.result);
}

Sample decode_witness(ByteView contents) {
  Reader reader(contents);
  return {read_value<SplitPath>(reader), read_value<std::uint64_t>(reader), read_bytes(reader),
          read_value_tree(reader)};
}

ByteView take_version_1(RecordKind kind, Reader& reader) {
  Reader start(reader.rest());
  if (kind == RecordKind::identity) {
    read_identity(start);
  } else if (kind == RecordKind::result) {
    read_result(start);
  } else if (kind == RecordKind::failure) {
    read_failure(start);
  } else if (kind == RecordKind::rows) {
    read_rows(start);
  } else {
    require_well_formed(kind == RecordKind::remains);
    read_remains(start);
  }
  return reader.take(reader.bytes_left() - start.bytes_left());
}

}  // namespace rivno::detail
