// A job with no pieces, in which each rank makes a value and all get the values merged.
#pragma once

#include <functional>
#include <rivno/detail/rank_work.hpp>

namespace rivno::detail {

/// `make` runs where a task's operators may, and what it throws fails the job on every rank.
template <class T>
class AllReduce final : public RankWork<T> {
 public:
  /// Adds the value of higher ranks to that of lower ones.
  using Add = std::function<void(T&, T&&)>;

  AllReduce(std::function<T()> make, Add add) : make_(std::move(make)), add_(std::move(add)) {}

  Piece root() override {
    this->mine = Opaque::of(make_());
    return RankWork<T>::root();
  }

 private:
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    add_(left.as<T>(), std::move(right.as<T>()));
    return left;
  }

  std::function<T()> make_;
  Add add_;
};

/// Runs `step` on each rank, and fails on all if it throws on any.
inline std::unique_ptr<Work> on_every_rank(std::function<void()> step) {
  return std::make_unique<AllReduce<bool>>([step = std::move(step)] { return step(), true; },
                                           [](bool& /*all*/, bool&& /*more*/) {});
}

/// Lists a value from each rank.
template <class T>
std::unique_ptr<Work> all_gather(std::function<T()> make) {
  return std::make_unique<AllReduce<std::vector<T>>>(
      [make] { return std::vector<T>(1, make()); },
      [](std::vector<T>& all, std::vector<T>&& more) {
        std::ranges::move(more, std::back_inserter(all));
      });
}

}  // namespace rivno::detail
