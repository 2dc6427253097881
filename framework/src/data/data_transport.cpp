#include "data_transport.hpp"

#include <cstring>

namespace rivno::detail {
namespace {

// So that no one MPI call takes long, and no count overflows.
constexpr std::uint64_t most_fetched_bytes = 16 << 20;

Payload one_byte() {
  const auto memory = std::make_shared<std::byte>();
  return {{{memory.get(), 1}}, memory};
}

}  // namespace

DataTransport::DataTransport(std::unique_ptr<Transport> transport, const Store& store,
                             BufferCache& cache, int rank)
    : transport_(std::move(transport)), store_(store), cache_(cache), rank_(rank) {}

void DataTransport::offer(JobId job, WriteBack write_back) {
  post(write_back.owner,
       {DataMessage::Kind::offer, job, write_back.array, write_back.box, ++write_backs_});
  jobs_.at(job).write_backs.emplace(write_backs_, std::move(write_back));
}

bool DataTransport::poll(double now) {
  bool any_arrived = false;
  for (int i = 0; i < 64; ++i) {
    const std::optional<Arrival> arrival = transport_->receive();
    if (!arrival) break;
    DataMessage message;
    std::memcpy(&message, arrival->packet->data(), sizeof message);
    handle(arrival->from, message);
    any_arrived = true;
  }
  any_arrived |= reap();
  for (auto& [id, job] : jobs_) {
    while (!job.offers.empty() &&
           collect(job, job.offers.front().first, job.offers.front().second)) {
      job.offers.pop_front();
    }
  }
  if (cache_.has_fetch_by(now)) {
    while (const SharedBuffer buffer = cache_.take(false)) fetch(buffer);
  }
  for (auto peer = peers_.begin(); peer != peers_.end();) {
    ask(peer->first, peer->second);
    peer = peer->second.posted == 0 && peer->second.unposted.empty() ? peers_.erase(peer)
                                                                     : std::next(peer);
  }
  return any_arrived;
}

// Tags are used again, so no pull is posted until all of these have been dealt with.
bool DataTransport::reap() {
  const std::vector<Payloads::Completion> completions = transport_->payloads().poll();
  for (const Payloads::Completion completion : completions) {
    posted_.extract(completion.tag).mapped()(!completion.empty);
  }
  return !completions.empty();
}

std::unique_ptr<Transport> DataTransport::leave() {
  transport_->begin_drain();
  return std::move(transport_);
}

void DataTransport::post(int to, const DataMessage& message) {
  const auto bytes = std::as_bytes(std::span(&message, 1));
  transport_->send(to, std::make_shared<Bytes>(bytes.begin(), bytes.end()));
}

// Transfers from one rank share its link by turns, so with many at once the first would arrive no
// sooner than the last.
void DataTransport::ask(int from, Peer& peer) {
  constexpr std::uint64_t enough_bytes = 1 << 20;
  Payloads& payloads = transport_->payloads();
  while (!peer.unposted.empty() && payloads.can_expect() &&
         (peer.posted < 2 || peer.posted_bytes < enough_bytes)) {
    Pull pull = std::move(peer.unposted.front());
    peer.unposted.pop_front();
    std::uint64_t bytes = 0;
    for (const auto run : pull.payload.runs) bytes += run.size();
    ++peer.posted;
    peer.posted_bytes += bytes;
    const int tag = payloads.expect(from, std::move(pull.payload));
    posted_[tag] = [&peer, bytes, done = std::move(pull.done)](bool came) {
      --peer.posted;
      peer.posted_bytes -= bytes;
      done(came);
    };
    pull.message.tag = tag;
    post(from, pull.message);
  }
}

// A buffer for output only probes: a piece that ran before its owner had the job open would hold
// memory that an earlier job might need.
void DataTransport::fetch(const SharedBuffer& buffer) {
  const JobId id = buffer->account->job;
  const auto job = jobs_.find(id);
  if (job == jobs_.end()) return cache_.retry_later(*buffer);

  struct Count {
    int left = 1;
    bool whole = true;
  };
  const auto count = std::make_shared<Count>();
  const auto count_down = [this, id, buffer, count](bool came) {
    // One that arrives after its job would seem to have taken all the time between two jobs.
    count->whole &= came && jobs_.contains(id);
    if (--count->left == 0) count->whole ? cache_.complete(*buffer) : cache_.retry_later(*buffer);
  };
  const Source& array = *buffer->source;
  const bool probes = buffer->access == Access::write;
  const std::uint64_t most_bytes = probes ? buffer->transfer.buffer_bytes : most_fetched_bytes;
  for (const Box<2>& box : cut_up(buffer->box, array.element_bytes, most_bytes)) {
    for (const Holder holder : array.partition->holders_of(box)) {
      if (holder.rank == rank_ || (probes && job->second.present.contains(holder.rank))) continue;
      ++count->left;
      const auto done = [this, id, holder, count_down](bool came) {
        if (came && jobs_.contains(id)) jobs_[id].present.insert(holder.rank);
        count_down(came);
      };
      peers_[holder.rank].unposted.push_back(
          {{probes ? DataMessage::Kind::probe : DataMessage::Kind::fetch, id, array.id, box},
           probes ? one_byte()
                  : Payload{array.runs_in(buffer->patch(), box, holder), buffer->memory},
           done});
    }
  }
  count_down(true);
}

void DataTransport::handle(int from, const DataMessage& message) {
  const auto job = jobs_.find(message.job);
  const bool open = job != jobs_.end();
  if (message.kind == DataMessage::Kind::offer) {
    if (open) job->second.offers.emplace_back(from, message);
  } else if (message.kind == DataMessage::Kind::confirm) {
    if (open) job->second.write_backs.erase(message.write_back);
  } else {
    transport_->ship(from, static_cast<int>(message.tag),
                     open ? answer(job->second, message) : Payload{});
  }
}

Payload DataTransport::answer(JobState& job, const DataMessage& message) {
  if (message.kind == DataMessage::Kind::probe) return one_byte();
  if (message.kind == DataMessage::Kind::collect)
    return job.write_backs.at(message.write_back).payload;
  const SharedSource array = array_of(job, message);
  return array ? Payload{array->own_runs(message.box), array->resource} : Payload{};
}

// Not straight into the array: the receive may outlast a job that fails. False where it must wait.
bool DataTransport::collect(JobState& job, int from, const DataMessage& offer) {
  const SharedSource array = array_of(job, offer);
  if (!array) return true;
  const std::uint64_t bytes = array->own_bytes(offer.box);
  const std::shared_ptr<std::byte> memory = cache_.stage(bytes);
  if (!memory) return false;
  const Payload staged{{{memory.get(), bytes}}, memory};
  const auto done = [this, from, offer, array, staged, bytes](bool came) {
    if (came && jobs_.contains(offer.job)) {
      copy_runs(staged.runs, array->own_runs(offer.box));
      post(from,
           {.kind = DataMessage::Kind::confirm, .job = offer.job, .write_back = offer.write_back});
    }
    cache_.unstage(bytes);
  };
  peers_[from].unposted.push_front(
      {{.kind = DataMessage::Kind::collect, .job = offer.job, .write_back = offer.write_back},
       staged,
       done});
  return true;
}

SharedSource DataTransport::array_of(JobState& job, const DataMessage& message) const {
  SharedSource array = store_.find(message.array);
  job.lacks_array |= !array;
  return array;
}

}  // namespace rivno::detail
