#include "recorder.hpp"

#include <utility>

namespace tracer {

Recorder::Recorder() {
  RIVNO_REAL(Comm_group)(MPI_COMM_WORLD, &world_);
  // MPI deletes an attribute whenever its communicator is freed, by whichever call.
  const auto freed = [](MPI_Comm comm, int, void* self, void*) {
    static_cast<Recorder*>(self)->on_communicator_freed(comm);
    return MPI_SUCCESS;
  };
  RIVNO_REAL(Comm_create_keyval)(never_copy, freed, &attribute_key_, nullptr);
  pthread_key_create(&thread_key_, [](void* thread) {
    own_state_ = nullptr;
    static_cast<ThreadState*>(thread)->in_use = false;
  });
}

ThreadState& Recorder::register_thread() {
  const std::lock_guard lock(mutex_);
  for (ThreadState& thread : threads_) {
    if (own_state_ == nullptr && !thread.in_use.exchange(true)) own_state_ = &thread;
  }
  if (own_state_ == nullptr) own_state_ = &threads_.emplace_back(tick_ns_);
  pthread_setspecific(thread_key_, own_state_);
  return *own_state_;
}

Communicator& Recorder::find_or_add(ThreadState& thread, MPI_Comm comm) {
  std::unique_lock lock(mutex_);
  if (std::exchange(thread.frees_seen, frees_) != frees_) thread.known.clear();
  if (const auto found = communicators_.find(comm); found != communicators_.end()) {
    return *(thread.known[comm] = found->second.get());
  }
  lock.unlock();
  auto made = std::make_unique<Communicator>(comm, world_);
  lock.lock();
  // Another thread may have added it meanwhile.
  const auto [entry, is_new] = communicators_.try_emplace(comm, std::move(made));
  Communicator& known = *(thread.known[comm] = entry->second.get());
  lock.unlock();
  if (is_new) RIVNO_REAL(Comm_set_attr)(comm, attribute_key_, this);
  return known;
}

void Recorder::on_communicator_freed(MPI_Comm comm) {
  const std::lock_guard lock(mutex_);
  ++frees_;
  if (const auto entry = communicators_.extract(comm))
    entry.mapped()->add_counts_to(totals_.collective);
}

void Recorder::add_persistent(MPI_Request request, Transmission transmission) {
  const std::lock_guard lock(mutex_);
  persistent_[request] = std::move(transmission);
}

void Recorder::start(int count, const MPI_Request* before, const MPI_Request* after) {
  Tallies& tallies = thread_state().tallies;
  const std::int64_t time_ns = now_ns();
  const std::lock_guard lock(mutex_);
  for (int i = 0; i < count; ++i) {
    const auto found = persistent_.find(before[i]);
    if (found == persistent_.end()) continue;
    Transmission& transmission = found->second;
    ++transmission.starts;
    tallies[transmission.kind].timeline.add(time_ns, transmission.bytes);
    if (after[i] != before[i]) {
      auto entry = persistent_.extract(found);
      entry.key() = after[i];
      persistent_.insert(std::move(entry));
    }
  }
}

void Recorder::remove_persistent(MPI_Request request) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = persistent_.extract(request)) count_starts(entry.mapped());
}

void Recorder::count_starts(const Transmission& transmission) {
  if (transmission.starts == 0) return;
  for (const Transmission::Message& message : transmission.messages) {
    totals_[transmission.kind].to[message.to].add(
        {message.bytes * transmission.starts, transmission.starts});
  }
}

Tallies Recorder::close() {
  RIVNO_REAL(Group_free)(&world_);
  int key = attribute_key_;
  RIVNO_REAL(Comm_free_keyval)(&key);

  const std::lock_guard lock(mutex_);
  for (const auto& [comm, known] : communicators_) known->add_counts_to(totals_.collective);
  for (const auto& [request, transmission] : persistent_) count_starts(transmission);
  const std::int64_t end_ns = now_ns();
  for (const Kind kind : {Kind::point_to_point, Kind::collective}) {
    Tally& sum = totals_[kind];
    sum.timeline.reach(end_ns);
    for (ThreadState& thread : threads_) {
      Tally& part = thread.tallies[kind];
      for (const auto& [to, volume] : part.to) sum.to[to].add(volume);
      part.timeline.reach(end_ns);
      sum.timeline.merge(part.timeline);
    }
  }
  return totals_;
}

}  // namespace tracer
