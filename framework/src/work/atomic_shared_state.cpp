#include <cmath>
#include <rivno/context.hpp>
#include <rivno/error.hpp>

namespace rivno {
namespace detail {
namespace {

// True if `value` took the place of one with a lower key.
template <class T, class Key>
bool raise_to(std::atomic<T>& held, T value, const Key& key) {
  for (T old = held.load(std::memory_order_relaxed); key(value) > key(old);) {
    if (held.compare_exchange_weak(old, value)) return true;
  }
  return false;
}

}  // namespace

void AtomicSharedState::set(Bound bound) {
  if (std::isnan(bound.start)) throw Error("a bound cannot start at NaN");
  has_bound_ = true;
  sign_ = bound.goal == Goal::maximum ? 1 : -1;
  bound_ = bound.start;
}

bool AtomicSharedState::improve(double value) {
  return raise_to(bound_, value, [this](double some) { return score(some); });
}

void AtomicSharedState::stop(Stop why) {
  raise_to(stop_, why, [](Stop some) { return some; });
}

void AtomicSharedState::leave_open(double score) {
  raise_to(best_left_open_, score, [](double some) { return some; });
}

SharedState AtomicSharedState::shared_state() const {
  return {score(bound_), best_left_open_, stop_};
}

void AtomicSharedState::adopt(const SharedState& shared_state) {
  improve(value(shared_state.best));
  leave_open(shared_state.best_left_open);
  stop(shared_state.stop);
}

std::optional<double> AtomicSharedState::final_bound() const {
  return has_bound_ ? std::optional(bound()) : std::nullopt;
}

std::optional<double> AtomicSharedState::open_bound() const {
  return best_left_open_ > no_score ? std::optional(value(best_left_open_)) : std::nullopt;
}

}  // namespace detail

bool Context::offer(double value, bool is_exact) {
  if (!shared_->has_bound()) throw Error("improve needs a task with `rivno::Bound bound() const`");
  if (!is_exact) throw Error("a bound holds whole numbers only up to 2^53");
  if (!shared_->improve(value)) return false;
  best_offered_ = shared_->score(value);
  return true;
}

}  // namespace rivno
