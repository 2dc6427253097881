#include <fmt/format.h>

#include <exception>
#include <iostream>
#include <rivno/error.hpp>
#include <rivno/future.hpp>

#include "engine.hpp"
#include "mpi/failure.hpp"
#include "promise.hpp"

namespace rivno {
namespace detail {
namespace {

Promise& held(const std::shared_ptr<Promise>& promise) {
  if (!promise) throw Error("this future holds no task");
  return *promise;
}

}  // namespace

Cause::~Cause() {
  if (noticed || !origin->warns.exchange(false)) return;
  std::cerr << fmt::format("rivno: warning: {} failed, and rank 0 never asked for its result: {}\n",
                           task, text);
}

Opaque& Promise::value() {
  if (!cause) return result;
  cause->noticed = true;
  raise(failure);
}

}  // namespace detail

AnyFuture::~AnyFuture() {
  if (!promise_ || promise_->done || std::uncaught_exceptions() == 0) return;
  try {
    wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a copy inside an operator cannot wait.
  }
}

bool AnyFuture::ready() const {
  const detail::Promise& promise = detail::held(promise_);
  if (!promise.done) promise.origin->engine.nudge(promise);
  if (!promise.done) return false;
  wait();
  return true;
}

void AnyFuture::wait() const {
  const detail::Promise& promise = detail::held(promise_);
  if (!promise.done) promise.origin->engine.wait(promise);
  if (promise.failure.kind == detail::Failure::Kind::suspended) detail::raise(promise.failure);
}

const detail::Opaque& AnyFuture::result() const {
  wait();
  return promise_->value();
}

}  // namespace rivno
