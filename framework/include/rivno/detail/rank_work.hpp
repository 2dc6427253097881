// Work with no pieces: each rank brings a value, or none, and the values merge in rank order.
#pragma once

#include <exception>
#include <rivno/detail/members.hpp>
#include <rivno/detail/typed_work.hpp>

namespace rivno::detail {

template <class R>
class RankWork : public TypedWork<Nothing, R> {
 public:
  RankWork() : TypedWork<Nothing, R>({}, {.start = Start::own_result}) {}

  Piece root() override { return {std::move(mine), {}}; }
  std::unique_ptr<Executor> open_cpu() override { return nullptr; }

  Opaque mine;

 private:
  void divide(const Piece& /*piece*/, std::vector<Piece>& /*parts*/) const override {}
};

/// The value that rank 0 alone brings, for `from_root`.
template <class R>
class RootValue final : public RankWork<R> {
 public:
  template <class F>
  RootValue(bool is_root, F& f, const char* operation = "from_root") {
    if (!is_root) return;
    try {
      this->mine = guarded(operation, [&] { return Opaque::of<R>(f()); });
    } catch (...) {
      thrown_ = std::current_exception();
    }
  }

  // Inside the job, an exception reaches every rank.
  Piece root() override {
    if (thrown_) std::rethrow_exception(thrown_);
    return RankWork<R>::root();
  }

 private:
  [[nodiscard]] Opaque combine(Opaque left, Opaque /*right*/) const override { return left; }

  std::exception_ptr thrown_;
};

}  // namespace rivno::detail
