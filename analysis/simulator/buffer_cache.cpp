#include "buffer_cache.hpp"

#include <algorithm>

#include "balancer/policy/waiting.hpp"

namespace simulator {

using balancer::BufferId;

BufferCache::BufferCache(const RankContext& context,
                         const std::vector<balancer::Address>& addresses, Send send)
    : context_(context),
      addresses_(addresses),
      send_(std::move(send)),
      most_bytes_(context.scenario.data.memory_bytes - context.scenario.data.memory_bytes / 16),
      scheduler_(context.scenario.data.transfer, context.scenario.data.estimate, most_bytes_,
                 1 + static_cast<int>(addresses[context.rank].size())) {}

int BufferCache::link_of(const balancer::Piece& piece) const {
  const balancer::Address& own = addresses_[context_.rank];
  std::ptrdiff_t link = 0;
  for (const auto& [rank, bytes] : context_.input->holdings(piece)) {
    link = std::max(link, own.end() - std::ranges::mismatch(own, addresses_[rank]).in1);
  }
  return static_cast<int>(link);
}

std::shared_ptr<const BufferSet> BufferCache::order(const balancer::Piece& piece) {
  const std::uint64_t bytes = context_.input->bytes(piece);
  const std::uint64_t own = context_.input->bytes_on(context_.rank, piece);
  const auto buffer_set = std::make_shared<BufferSet>();
  buffer_set->own_item_bytes = double(own) / double(piece.size);
  if (own == bytes) return buffer_set;

  buffer_set->link = link_of(piece);
  const BufferId id = scheduler_.add({bytes, bytes - own, buffer_set->link});
  buffer_set->ids = {id};
  (buffers_[id].parts = context_.input->holdings(piece)).erase(context_.rank);
  buffers_[id].link = buffer_set->link;
  return {buffer_set.get(),
          [this, buffer_set](const BufferSet*) { scheduler_.drop(buffer_set->ids.front()); }};
}

void BufferCache::advance(double now) {
  while (scheduler_.next_due() <= now) {
    const balancer::TransferScheduler::Orders orders = scheduler_.advance(now);
    for (const BufferId id : orders.forget) buffers_.erase(id);
    for (const BufferId id : orders.start) {
      Buffer& buffer = buffers_.at(id);
      has_fetch_ = true;
      buffer.awaited = buffer.parts.size();
      for (const auto& [rank, bytes] : buffer.parts) {
        holders_[rank].unasked.push_back(
            {DataMessage::Kind::fetch, context_.rank, rank, id, std::uint64_t(bytes)});
      }
    }
    peak_bytes_ = std::max(peak_bytes_, scheduler_.held_bytes());
  }
}

bool BufferCache::poll(double& clock) {
  bool received = false;
  while (!mailbox_.empty() && mailbox_.begin()->first <= clock) {
    handle(mailbox_.extract(mailbox_.begin()).mapped(), clock);
    received = true;
  }
  advance(clock);
  has_fetch_ = false;
  for (auto& [rank, holder] : holders_) ask(holder, clock);
  std::erase_if(holders_, [](const auto& entry) { return entry.second.asked == 0; });
  return received;
}

double BufferCache::next_event() const {
  if (has_fetch_) return 0;
  const double arrival = mailbox_.empty() ? never : mailbox_.begin()->first;
  return std::min(arrival, std::max(scheduler_.next_due(), 0.0));
}

bool BufferCache::is_transferring(double now) const {
  return transfers_ > 0 || has_fetch_by(now + balancer::waiting::usual_nap_seconds);
}

void BufferCache::add_to(balancer::RankRecord& record) const {
  record.peak_buffer_bytes = peak_bytes_;
  record.bytes_moved = moved_bytes_;
}

// Only a few at a time, since they share the link.
void BufferCache::ask(Holder& holder, double& clock) {
  constexpr std::uint64_t enough_bytes = 1 << 20;
  for (; !holder.unasked.empty(); holder.unasked.pop_front()) {
    if (holder.asked >= 2 && holder.asked_bytes >= enough_bytes) return;
    ++holder.asked;
    holder.asked_bytes += holder.unasked.front().bytes;
    transmit(holder.unasked.front(), clock);
  }
}

void BufferCache::handle(const DataMessage& message, double& clock) {
  if (message.kind != DataMessage::Kind::sent) clock += context_.scenario.costs.message_seconds;
  if (message.kind == DataMessage::Kind::fetch) {
    return transmit(
        {DataMessage::Kind::data, context_.rank, message.from, message.buffer, message.bytes},
        clock);
  }
  --transfers_;
  if (message.kind == DataMessage::Kind::sent) return;
  Holder& holder = holders_.at(message.from);
  --holder.asked;
  holder.asked_bytes -= message.bytes;
  moved_bytes_ += message.bytes;
  Buffer& buffer = buffers_.at(message.buffer);
  if (--buffer.awaited > 0) return;
  scheduler_.complete(message.buffer, clock);
  ++context_.log.completions;
  context_.log.transfer_error += scheduler_.model(buffer.link).spread();
}

void BufferCache::transmit(const DataMessage& message, double& clock) {
  ++transfers_;
  clock += context_.scenario.costs.message_seconds;
  send_(message, clock);
}

}  // namespace simulator
