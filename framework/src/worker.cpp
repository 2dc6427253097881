#include "worker.hpp"

#include <thread>

#include "clock.hpp"

namespace rivno::detail {

bool consume(Delivery& stream, Exchange& exchange) {
  try {
    if (exchange.stopping() || !stream.consume()) return false;
  } catch (...) {
    exchange.fail();
  }
  // The buffer has room again.
  exchange.worker_bell().ring();
  return true;
}

Worker::Worker(const Workshop& shop, int index, Executor executor, Delivery* stream)
    : shop_(shop), index_(index), stream_(stream) {
  if (executor.lane) slicer_.emplace(shop, index, std::move(executor));
}

WorkerRecord Worker::run() {
  try {
    while (!shop_.exchange.stopping()) step();
    if (!slicer_) return {merge_seconds_, 0, 0, {}};
    return {merge_seconds_ + slicer_->busy_seconds(), slicer_->pieces(),
            slicer_->worst_item_seconds(),
            shop_.work.tallies ? slicer_->lane().take_tally() : Opaque{}};
  } catch (...) {
    shop_.exchange.fail();
    return {};
  }
}

void Worker::step() {
  if (shop_.exchange.has_merge()) {
    merge();
  } else if (stream_ != nullptr && consume(*stream_, shop_.exchange)) {
    shop_.exchange.try_poll(now_seconds());
  } else if (slicer_ && slicer_->slice()) {
    return;
  } else if (shop_.pool.refill(index_)) {
    if (!slicer_) slicer_.emplace(shop_, index_, Executor{shop_.work.open_cpu()});
    slicer_->restart();
    return;
  } else {
    if (keeps_watch()) shop_.exchange.set_watched(true);
    wait();
    if (keeps_watch()) shop_.exchange.set_watched(false);
  }
  if (slicer_) slicer_->resume();
}

void Worker::merge() {
  std::optional<PendingMerge> pending = shop_.exchange.take_merge();
  if (!pending) return;
  const double began = now_seconds();
  std::vector<Span> merged;
  merged.push_back(std::move(*pending).run(shop_.work));
  merge_seconds_ += now_seconds() - began;
  shop_.exchange.settle(std::move(merged));
}

void Worker::wait() {
  Exchange& exchange = shop_.exchange;
  if (!shop_.workers_poll) exchange.attendant_bell().ring();
  const Doorbell::Ticket arrived = exchange.worker_bell().ticket();
  if (stream_ != nullptr && consume(*stream_, exchange)) return;
  for (Backoff backoff(shop_.spin_seconds);;) {
    const Doorbell::Ticket ticket = exchange.worker_bell().ticket();
    if (shop_.workers_poll && exchange.try_poll(now_seconds()) && keeps_watch()) backoff.reset();
    if (exchange.stopping() || exchange.has_merge() || shop_.pool.has_work()) return;
    if (stream_ != nullptr && exchange.worker_bell().ticket() != arrived) return;
    if (backoff.spinning(keeps_watch() && exchange.is_transferring())) {
      std::this_thread::yield();
    } else {
      exchange.worker_bell().wait(ticket, keeps_watch() ? backoff.nap_seconds() : Doorbell::very_long_seconds);
    }
  }
}

}  // namespace rivno::detail
