#include "stint.hpp"

#include "clock.hpp"
#include "open_job.hpp"

namespace rivno::detail {

bool consume(RowStream& stream, Exchange& exchange) {
  try {
    if (exchange.stopping() || !stream.consume()) return false;
  } catch (...) {
    exchange.fail();
  }
  // The buffer has room again.
  exchange.worker_bell().ring();
  return true;
}

// Returns what `step` does, and true where the job has stopped, since that too is for the worker to
// act on.
template <class Step>
bool Stint::visit(const Step& step) {
  Door& door = *notice_.door;
  if (stays_ ? door.is_shut() : !door.enter()) return true;
  OpenJob& job = *notice_.job;
  bool answer = true;
  std::unique_lock desk = sit();
  try {
    if (!stays_ && !job.executors.empty()) {
      stays_ = true;
      if (job.executors[index_].lane) begin_slicing(std::move(job.executors[index_]));
    }
    answer = step(job);
  } catch (...) {
    job.exchange.fail();
  }
  desk = {};
  if (!stays_) door.leave();
  return answer;
}

std::unique_lock<Desks::Desk> Stint::sit() {
  Desks* const desks = notice_.job->shop.desks;
  return desks != nullptr ? std::unique_lock((*desks)[index_]) : std::unique_lock<Desks::Desk>();
}

bool Stint::keep_up() {
  const Door& door = *notice_.door;
  if (door.has_merge() || is_blocked()) {
    visit([&](OpenJob&) {
      while (door.has_merge() && !door.is_shut()) merge();
      // It may have memory to give up.
      return is_blocked() && slicer_->is_waiting();
    });
  }
  if (!door.is_shut()) return true;
  if (stays_) leave();
  return false;
}

bool Stint::work(const Interruption& interruption, bool is_behind) {
  return visit([&](OpenJob&) { return take_turn(interruption, is_behind); });
}

bool Stint::has_news() {
  return visit([&](OpenJob& job) {
    if (notice_.door->has_merge()) return true;
    return is_blocked() ? !slicer_->is_waiting() : job.pool.has_work_for(index_);
  });
}

bool Stint::take_turn(const Interruption& interruption, bool is_behind) {
  OpenJob& job = *notice_.job;
  const bool streams = consumes_stream();
  if (const double began = streams ? now_seconds() : 0;
      streams && consume(*job.stream, job.exchange)) {
    // A sink is what a map has in place of a merge.
    job.exchange.try_poll(book_merge(began));
    return true;
  }
  if (slicer_) slicer_->resume();
  while (true) {
    if (slicer_) slicer_->set_behind(is_behind);
    while (slicer_ && slicer_->slice()) {
      if (streams || interruption.has_come()) return true;
    }
    // The next piece, in this job or another, may be long.
    if (notice_.door->has_merge()) return true;
    int lender = -1;
    if (is_blocked() || !job.pool.refill(index_, &lender)) return false;
    if (job.notes && lender >= 0) job.notes->note_steal(index_, lender);
    stays_ = true;
    if (!slicer_) begin_slicing({job.shop.work.open_cpu()});
    slicer_->restart();
    if (job.exchange.stopping()) return true;
  }
}

void Stint::begin_slicing(Executor executor) {
  const Workshop& shop = notice_.job->shop;
  const bool explores = executor.gpu != nullptr && executor.gpu->offer.explores;
  const auto make = shop.work.has_needs ? slicer_with_data
                    : shop.work.sized   ? slicer_by_size
                    : explores          ? slicer_of_frontier
                                        : slicer_by_steps;
  slicer_ = make(shop, index_, std::move(executor));
  if (shop.desks != nullptr) (*shop.desks)[index_].slicer = slicer_.get();
}

void Stint::merge() {
  OpenJob& job = *notice_.job;
  std::optional<PendingMerge> pending = job.exchange.take_merge();
  if (!pending) return;
  const double began = now_seconds();
  std::vector<Span> merged;
  merged.push_back(std::move(*pending).run(job.shop.work));
  book_merge(began);
  job.exchange.settle(std::move(merged));
}

double Stint::book_merge(double began) {
  OpenJob& job = *notice_.job;
  const double ended = now_seconds();
  job.workers[index_].busy_seconds += ended - began;
  job.shop.timesheets[index_].book(&TimeAccount::overhead_seconds, began);
  job.shop.timesheets[index_].book(&TimeAccount::merge_seconds, ended);
  return ended;
}

void Stint::leave() {
  WorkerRecord& record = notice_.job->workers[index_];
  const Work& work = notice_.job->shop.work;
  if (slicer_) {
    const std::unique_lock desk = sit();
    if (desk) desk.mutex()->slicer = nullptr;
    record.busy_seconds += slicer_->busy_seconds();
    record.pieces = slicer_->pieces();
    record.worst_item_seconds = slicer_->worst_item_seconds();
    record.longest_slice_seconds = slicer_->longest_seconds();
    try {
      if (work.tallies) record.tally = slicer_->take_tally();
    } catch (...) {
      record.tally_error = std::current_exception();
    }
    slicer_.reset();
  }
  stays_ = false;
  notice_.door->leave();
}

void Stint::count_wait(double began, double ended) {
  OpenJob& job = *notice_.job;
  job.workers[index_].io_wait_seconds += ended - began;
  if (job.notes) job.notes->note_wait(index_, began, ended);
}

bool Stint::consumes_stream() const {
  return stays_ && index_ == 0 && notice_.job->stream != nullptr;
}

bool Stint::needs_watching() const {
  return stays_ && notice_.job->pool.pacing().could_hold_up(index_);
}

}  // namespace rivno::detail
