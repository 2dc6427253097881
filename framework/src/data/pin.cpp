#include "pin.hpp"

#include <algorithm>
#include <rivno/error.hpp>

namespace rivno::detail {
namespace {

// Widens `box` by `next` if together they make a box.
bool extend(Box<2>& box, const Box<2>& next) {
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (box[1 - axis] != next[1 - axis] || box[axis].end != next[axis].begin) continue;
    box.sides[axis].end = next[axis].end;
    return true;
  }
  return false;
}

void add_own_part(Buffer& buffer, const Box<2>& wanted) {
  const Source& source = *buffer.source;
  if (buffer.access == Access::write || !source.self) return;
  if (buffer.access == Access::update) {
    // Other workers may be changing the rest of the buffer's range in the array itself.
    copy_runs(source.own_runs(wanted), source.runs_in(buffer.patch(), wanted, *source.self));
    return;
  }
  const std::lock_guard lock(buffer.own_part_mutex);
  if (std::exchange(buffer.has_own_part, true)) return;
  copy_runs(source.own_runs(buffer.box), source.runs_in(buffer.patch(), buffer.box, *source.self));
}

}  // namespace

bool Pin::turn_to(const Piece& piece) {
  if (!piece.buffer_set) return false;
  if (buffer_set_of(piece) != buffer_set_.get()) {
    release();
    buffer_set_ = std::static_pointer_cast<const BufferSet>(piece.buffer_set);
  }
  needs_.clear();
  buffers_.clear();
  work_.list_needs(piece, needs_);
  return std::ranges::all_of(needs_, [&](const Need& need) {
    const bool at_hand = is_at_hand(need);
    return buffers_.emplace_back(at_hand ? nullptr : buffer_set_->buffer_for(need)) != nullptr ||
           at_hand;
  });
}

bool Pin::is_ready() {
  if (arrived_ || std::ranges::count(buffers_, nullptr) == std::ssize(buffers_)) return true;
  arrived_ = transfers_.service().cache.try_pin(buffer_set_->ids, pinned_);
  return arrived_;
}

std::span<const Binding> Pin::bind() {
  bindings_.clear();
  for (std::size_t i = 0; i < needs_.size(); ++i) {
    const Need& need = needs_[i];
    Buffer* const buffer = buffers_[i];
    if (buffer == nullptr) {
      const Source& source = *need.source;
      bindings_.push_back(
          {need, source.own_patch(need.box), {source.kept.data, source.bytes(source.kept.box)}});
      continue;
    }
    if (!buffer->error.empty()) throw Error(buffer->error);
    add_own_part(*buffer, need.box);
    bindings_.push_back({need, part_of(buffer->patch(), need.box, need.source->element_bytes)});
  }
  return bindings_;
}

void Pin::note_output(double now) {
  if (outputs_.empty()) output_since_ = now;
  for (std::size_t i = 0; i < needs_.size(); ++i) {
    const Need& need = needs_[i];
    if (buffers_[i] == nullptr || need.access == Access::read) continue;
    output_bytes_ += need.source->bytes(need.box);
    const bool joined = std::ranges::any_of(outputs_, [&](Output& output) {
      return output.buffer == buffers_[i] && extend(output.box, need.box);
    });
    if (!joined) outputs_.push_back({buffers_[i], need.box});
  }
  constexpr std::uint64_t enough_bytes = 256 << 10;
  constexpr double longest_seconds = 10e-3;
  if (output_bytes_ >= enough_bytes || now - output_since_ > longest_seconds) flush();
}

void Pin::flush() {
  for (const Output& output : outputs_) transfers_.write_back(*output.buffer, output.box);
  outputs_.clear();
  output_bytes_ = 0;
}

void Pin::release() {
  flush();
  unpin();
  buffer_set_.reset();
}

void Pin::unpin() {
  arrived_ = false;
  if (std::exchange(pinned_, false)) transfers_.service().cache.unpin(buffer_set_->ids);
}

}  // namespace rivno::detail
