#include "job_channel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <rivno/detail/row_stream.hpp>
#include <thread>

#include "base/out_of_memory.hpp"
#include "job.hpp"
#include "mpi/failure.hpp"
#include "scheduler.hpp"

namespace rivno::detail {

JobChannel::JobChannel(Job& job, ProgressEngine& engine, const RankTopology& topology)
    : job_(job),
      work_(job.work),
      engine_(engine),
      merges_itself_(job.spec.short_run && work_.thread_safe && !work_.heavy_result &&
                     !job.scheduler.has_own_stack_size()),
      first_ranges_(merges_itself_ ? job.spec.workers() : 0, [](int) { return FirstRange(); }),
      protocol_(job.spec.id, topology, job.pool) {}

template <class Step>
bool JobChannel::attempt(Lock& lock, bool runs_user_code, const Step& step) {
  if (runs_user_code) {
    ++unlocked_steps_;
    lock.unlock();
  }
  std::optional<Failure> failure;
  try {
    step();
  } catch (...) {
    failure = current_failure(job_.spec.rank);
  }
  if (runs_user_code) {
    lock.lock();
    --unlocked_steps_;
  }
  if (failure) protocol_.fail(*failure);
  return !failure;
}

void JobChannel::connect() {
  if (std::exchange(is_connected_, true)) return;
  for (JobHook* const hook : job_.spec.hooks) hook->on_connect();
  engine_.connect(job_.spec.id, *this);
}

void JobChannel::start(std::vector<PartialResult> done) {
  const Lock lock(engine_.mutex_);
  for (PartialResult& partial : done) protocol_.merge_table().settle(std::move(partial));
  if (job_.spec.serializer != nullptr) protocol_.allow_snapshots(*job_.spec.serializer);
  first_best_ = work_.shared.shared_state().best;
  if (job_.spec.deadline) check_time_limit(now_seconds());
  fingerprint_due_ = job_.spec.short_run ? now_seconds() + job_.spec.short_run.silent_seconds() : 0;
  if (fingerprint_due_ == 0) send_fingerprint();
  connect();
  publish();
}

// Every packet bears a fingerprint, and this one makes sure that each rank's is compared soon.
void JobChannel::send_fingerprint() {
  fingerprint_due_ = std::numeric_limits<double>::infinity();
  protocol_.share_progress({});
}

void JobChannel::fail() { fail(current_failure(job_.spec.rank)); }

void JobChannel::fail(Failure failure) {
  const Lock lock(engine_.mutex_);
  // It may have failed before it could start, and must still receive the outcome.
  connect();
  protocol_.fail(std::move(failure));
  publish();
}

void JobChannel::abandon(Failure failure) {
  protocol_.abandon(std::move(failure));
  publish();
}

void JobChannel::receive(const Header& header, const Arrival& arrival, Lock& lock) {
  has_changed_ = true;
  if (header.fingerprint != work_.fingerprint && !ends_a_job(header.kind)) {
    protocol_.fail({fmt::format(
        "ranks {} and {} are in different runs: every rank must make the same call, with the same "
        "types and problem. A size or width that only rank 0 has read needs runtime.from_root",
        job_.spec.rank, arrival.from)});
  }
  if (arrival.lost_bytes > 0) {
    lose(header, arrival.lost_bytes);
  } else if (!protocol_.stopping() || ends_a_job(header.kind)) {
    job_.pool.set_busy_elsewhere(engine_.is_occupied());
    Message message;
    const auto read = [&] {
      message = decode(arrival, &work_);
      for (JobHook* const hook : job_.spec.hooks) hook->on_receive(message);
      for (PartialResult& partial : message.partials) absorb(partial);
      protocol_.prepare(message);
    };
    if (attempt(lock, header.kind == Kind::steal || carries_work(header.kind), read)) {
      samples_.add(std::move(message.cost_samples));
      reports_.insert(reports_.end(), message.reports.begin(), message.reports.end());
      protocol_.receive(std::move(message));
      work_.shared.adopt(protocol_.shared_state());
    }
  }
  flush(lock);
}

// The job goes on as if a short message of that kind had come, and says why the long one did not.
void JobChannel::lose(const Header& header, std::uint64_t bytes) {
  Message instead;
  instead.kind = ends_a_job(header.kind) ? header.kind : Kind::failure;
  instead.failure = {fmt::format("rank {}: {}", job_.spec.rank,
                                 OutOfMemory("receiving a message of", bytes).what()),
                     header.is_result ? Failure::Kind::lost_result : Failure::Kind::error};
  protocol_.receive(std::move(instead));
}

bool JobChannel::is_due(double now) {
  protocol_.learn(work_.shared.shared_state());
  if (has_changed_ || work_.has_needs || protocol_.has_news()) return true;
  if (job_.spec.deadline && now >= job_.spec.deadline->seconds) return true;
  if (!protocol_.has_lifeline_thieves() || protocol_.stopping()) return false;
  job_.pool.set_busy_elsewhere(engine_.is_occupied());
  return job_.pool.has_spare();
}

bool JobChannel::advance(StealBudget& budget, double now, bool is_oldest, Lock& lock) {
  bool news = false;
  has_changed_ = false;
  job_.pool.set_busy_elsewhere(engine_.is_occupied());
  attempt(lock, false, [&] {
    for (JobHook* const hook : job_.spec.hooks) news |= hook->on_poll(protocol_, now, is_oldest);
  });
  if (merges_itself_) merge_finished(lock);
  if (now >= fingerprint_due_) send_fingerprint();
  conclude(lock);
  check_time_limit(now);
  protocol_.learn(work_.shared.shared_state());
  budget.advance(protocol_, now);
  flush(lock);
  tell_others();
  return news;
}

void JobChannel::check_time_limit(double now) {
  std::optional<Deadline>& deadline = job_.spec.deadline;
  if (!deadline || now < deadline->seconds || protocol_.stopping() || is_concluding_) return;
  for (JobHook* const hook : job_.spec.hooks) {
    if (hook->delays_time_limit(*deadline)) return;
  }
  deadline.reset();
  // Results that are delivered as they come leave nothing partial to return.
  work_.delivery() != nullptr ? protocol_.fail(stopped_by(Stop::time_limit))
                              : work_.shared.stop(Stop::time_limit);
}

void JobChannel::absorb(PartialResult& partial) {
  Delivery* const delivery = work_.delivery();
  if (delivery == nullptr || !partial.result) return;
  delivery->absorb(std::move(partial.result));
  if (job_.stream != nullptr) job_.scheduler.wake_caller();
}

void JobChannel::add(CostSamples samples, const std::optional<WorkerReport>& report) {
  samples_.add(std::move(samples));
  if (!report) return;
  if (reports_.empty())
    reports_.reserve(job_.spec.rank == 0 ? std::size_t(job_.spec.all_workers)
                                         : 4 * job_.spec.threads);
  reports_.push_back(*report);
}

void JobChannel::merge_finished(Lock& lock) {
  MergeTable& table = protocol_.merge_table();
  for (FirstRange& first : first_ranges_) {
    if (first.state != FirstRange::State::finished) continue;
    first.state.store(FirstRange::State::taken, std::memory_order_relaxed);
    add(std::move(first.samples), first.report);
    table.settle(std::move(first.partial));
  }
  while (table.has_merge() && !protocol_.stopping()) {
    PartialResult merged;
    std::optional<PendingMerge> pending = table.take_merge();
    if (attempt(lock, true, [&] { merged = std::move(*pending).run(work_); }))
      table.settle(std::move(merged));
  }
}

void JobChannel::conclude(Lock& lock) {
  if (!whole_) whole_ = protocol_.merge_table().take_whole();
  if (!whole_ || protocol_.stopping() || is_concluding_) return;
  if (job_.stream != nullptr && !job_.stream->is_finished()) return;
  is_concluding_ = true;
  if (!attempt(lock, false,
               [&] { std::ranges::for_each(job_.spec.hooks, &JobHook::before_success); }))
    return;
  hints_ = job_.tuning_hints(std::move(samples_));
  Packet result;
  const auto pack = [&] { result = encode_result(job_.spec.id, hints_, *whole_, work_); };
  if (job_.spec.ranks == 1 || attempt(lock, true, pack)) protocol_.succeed(std::move(result));
}

void JobChannel::flush(Lock& lock) {
  protocol_.learn(work_.shared.shared_state());
  // A failure to pack a message is itself a message.
  for (std::vector<Message> messages; !(messages = protocol_.take_messages()).empty();) {
    for (Message& message : messages) {
      if (message.kind == Kind::results && job_.spec.rank > 0) {
        message.cost_samples = std::exchange(samples_, {});
        message.reports = take_reports();
      }
      for (JobHook* const hook : job_.spec.hooks) hook->on_send(message);
      Packet packet;
      if (!attempt(lock, carries_work(message.kind), [&] { packet = encode(message, &work_); }))
        continue;
      engine_.transport_->send(message.to, packet);
      if (message.kind == Kind::closed || message.kind == Kind::finish) last_packet_ = packet;
    }
  }
}

std::vector<WorkerReport> JobChannel::take_reports() {
  for (WorkerReport& report : reports_) {
    if (report.rank == job_.spec.rank) protocol_.complete(report);
  }
  return std::exchange(reports_, {});
}

void JobChannel::publish() {
  has_changed_ = true;
  tell_others();
}

void JobChannel::tell_others() {
  for (JobHook* const hook : job_.spec.hooks) hook->on_change(protocol_);
  const bool stops = protocol_.stopping() && job_.gate->shut();
  if (stops) work_.shared.give_up();
  const bool has_merge = !merges_itself_ && protocol_.merge_table().has_merge();
  if (job_.gate->show_merge(has_merge) || stops) job_.wake_workers();
}

void JobChannel::with_protocol(const std::function<void(JobProtocol&)>& use) {
  const Lock lock(engine_.mutex_);
  protocol_.learn(work_.shared.shared_state());
  use(protocol_);
  publish();
}

void JobChannel::give_snapshot(const std::function<RankSnapshot()>& record) {
  Lock lock(engine_.mutex_);
  is_frozen_ = true;
  // Work that is being lent or unpacked is neither in the pool nor in a message.
  while (unlocked_steps_ > 0) {
    lock.unlock();
    std::this_thread::yield();
    lock.lock();
  }
  protocol_.learn(work_.shared.shared_state());
  RankSnapshot own;
  const auto pack = [&] {
    own = record();
    protocol_.record(own);
    own.best_done = std::max(own.best_done, first_best_);
  };
  if (protocol_.owes_snapshot() && attempt(lock, true, pack))
    protocol_.give_snapshot(std::move(own));
  is_frozen_ = false;
  publish();
}

void JobChannel::settle(int worker, std::vector<PartialResult> partials, CostSamples samples,
                        const std::optional<WorkerReport>& report) {
  if (merges_itself_ && first_ranges_[worker].state == FirstRange::State::empty &&
      partials.size() == 1) {
    FirstRange& first = first_ranges_[worker];
    first.partial = std::move(partials.front());
    first.samples = std::move(samples);
    first.report = report;
    first.state = FirstRange::State::finished;
    return;
  }
  const Delivery* const delivery = work_.delivery();
  const auto addressee = [&](const PartialResult& partial) {
    return delivery != nullptr && partial.result ? delivery->addressee(partial.result)
                                                 : job_.spec.rank;
  };
  for (PartialResult& partial : partials) {
    if (addressee(partial) == job_.spec.rank) absorb(partial);
  }
  const Lock lock(engine_.mutex_);
  add(std::move(samples), report);
  for (PartialResult& partial : partials) {
    const int to = addressee(partial);
    to == job_.spec.rank ? protocol_.merge_table().settle(std::move(partial))
                         : protocol_.deliver(std::move(partial), to);
  }
  publish();
}

std::optional<PendingMerge> JobChannel::take_merge() {
  const Lock lock(engine_.mutex_);
  auto merge = protocol_.merge_table().take_merge();
  publish();
  return merge;
}

bool JobChannel::try_close(Lock& lock) {
  if (!is_closed_) {
    if (!protocol_.termination().decided() || !job_.gate->is_drained() || unlocked_steps_ > 0)
      return false;
    is_closed_ = true;
    protocol_.close([this] { return job_.record(); });
    flush(lock);
  }
  // Another rank waits for this packet, and may not get it unless this rank goes on calling MPI.
  // Any other packet can wait for the next run: its addressee may have returned already.
  return protocol_.termination().over() && unlocked_steps_ == 0 &&
         !engine_.transport_->is_sending(last_packet_);
}

void JobChannel::end() {
  for (JobHook* const hook : job_.spec.hooks) hook->on_end();
  std::exchange(job_.spec.on_end, nullptr)();
}

bool JobChannel::is_transferring() const {
  return std::ranges::any_of(job_.spec.hooks, &JobHook::is_transferring);
}

const std::optional<Failure>& JobChannel::decided_failure() const {
  return protocol_.termination().outcome().failure;
}

bool JobChannel::all_idle() const { return job_.pool.all_idle(); }

bool JobChannel::has_untaken_work() const {
  return !protocol_.stopping() && job_.pool.has_idle_worker() && !job_.pool.hungry();
}

JobChannel::Ending JobChannel::take_ending() {
  Termination& termination = protocol_.termination();
  return {termination.outcome(), std::move(whole_).value_or(Opaque{}), std::move(hints_),
          std::move(termination.records()), take_reports()};
}

}  // namespace rivno::detail
