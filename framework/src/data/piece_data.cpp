#include "piece_data.hpp"

#include <fmt/format.h>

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

Buffer* PieceData::Buffers::find(const Need& need) const {
  const auto found = std::ranges::find_if(list, [&](const SharedBuffer& buffer) {
    return buffer->source.get() == need.source && buffer->access == need.access &&
           contains(buffer->box, need.box);
  });
  return found == list.end() ? nullptr : found->get();
}

std::span<const Need> PieceData::needs_of(const Piece& piece) {
  listed_.clear();
  work_.list_needs(piece, listed_);
  refuse_saved_writes(work_, listed_);
  return listed_;
}

DataCost PieceData::weigh(const Piece& piece) {
  DataCost cost;
  for (const Need& need : needs_of(piece)) {
    if (!takes_buffer(need)) continue;
    const std::uint64_t bytes = need.source->bytes(need.box);
    cost.buffer_bytes += static_cast<double>(bytes);
    cost.remote_bytes += static_cast<double>(bytes - need.source->own_bytes(need.box));
  }
  return cost;
}

LinkModel PieceData::link_of(const Piece& piece) {
  int link = DataService::file_link;
  for (const Need& need : needs_of(piece)) {
    if (takes_buffer(need)) link = std::max(link, transfers_.link_of(need));
  }
  return cache_.model(link);
}

std::shared_ptr<const BufferSet> PieceData::order(const Piece& piece, DataCost cost) {
  if (cost.buffer_bytes > most_bytes()) {
    throw Error(fmt::format(
        "the piece at split path {} cannot be split, and needs {:.0f} bytes of buffers; "
        "--transfer-memory={} leaves {} for them{}",
        piece.path.text(), cost.buffer_bytes, transfers_.service().options.transfer_memory,
        cache_.most_bytes(),
        piece.size <= work_.leaf_size
            ? "; --reproducible or --grain=N fixes its size, so give a smaller --grain"
            : ""));
  }
  auto set = std::make_shared<Buffers>();
  std::uint64_t spare_bytes = cache_.most_bytes() - static_cast<std::uint64_t>(cost.buffer_bytes);
  for (const Need& need : needs_of(piece)) {
    const Source& source = *need.source;
    if (source.partition) {
      const double ways = need.access == Access::update ? 2 : 1;
      set->own_item_bytes +=
          ways * double(source.own_bytes(need.box)) / std::max(double(piece.size), 1.0);
    }
    if (!takes_buffer(need) || set->find(need) != nullptr) continue;
    const SharedBuffer& buffer = set->list.emplace_back(transfers_.order(need, spare_bytes));
    spare_bytes -= buffer->transfer.buffer_bytes - source.bytes(need.box);
    set->ids.push_back(buffer->id);
  }
  return set;
}

bool PieceData::turn_to(const Piece& piece) {
  if (!piece.buffer_set) return false;
  if (piece.buffer_set != buffer_set_) {
    release();
    buffer_set_ = std::static_pointer_cast<const Buffers>(piece.buffer_set);
  }
  needs_.clear();
  buffers_.clear();
  work_.list_needs(piece, needs_);
  return std::ranges::all_of(needs_, [&](const Need& need) {
    const bool in_place = !takes_buffer(need);
    return buffers_.emplace_back(in_place ? nullptr : buffer_set_->find(need)) != nullptr ||
           in_place;
  });
}

double PieceData::byte_seconds() {
  const int link =
      buffer_set_->list.empty() ? DataService::file_link : buffer_set_->list.front()->transfer.link;
  if (link == DataService::file_link) return 0;
  const LinkModel model = cache_.model(link);
  return model.is_measured() ? model.byte_seconds() : 0;
}

bool PieceData::is_ready() {
  for (std::size_t i = 0; i < needs_.size(); ++i) {
    if (buffers_[i] == nullptr && !is_local(needs_[i]) && !host_views_.is_ready(needs_[i]))
      return false;
  }
  if (arrived_ || std::ranges::count(buffers_, nullptr) == std::ssize(buffers_)) return true;
  arrived_ = cache_.try_pin(buffer_set_->ids, pinned_);
  return arrived_;
}

std::span<const Binding> PieceData::bind() {
  bindings_.clear();
  for (std::size_t i = 0; i < needs_.size(); ++i) {
    const Need& need = needs_[i];
    Buffer* const buffer = buffers_[i];
    if (buffer == nullptr && !is_local(need)) {
      bindings_.push_back({need, *host_views_.find(need)});
      continue;
    }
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

void PieceData::note_output(double now) {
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

void PieceData::flush() {
  for (const Output& output : outputs_) transfers_.write_back(*output.buffer, output.box);
  outputs_.clear();
  output_bytes_ = 0;
}

void PieceData::withhold(std::vector<PartialResult>& partials) {
  flush();
  transfers_.withhold(partials);
}

void PieceData::release() {
  flush();
  unpin();
  buffer_set_.reset();
}

void PieceData::unpin() {
  arrived_ = false;
  if (std::exchange(pinned_, false)) cache_.unpin(buffer_set_->ids);
}

}  // namespace rivno::detail
