#include "fold.hpp"

namespace rivno::detail {

void Fold::add(Opaque result, std::uint64_t left_order, std::uint64_t right_order) {
  if (problem_.mode != MergeMode::reproducible) {
    Opaque& sum = total();
    sum = problem_.merge(std::move(sum), std::move(result));
    return;
  }
  // Two subtrees are siblings when the cut between them is deeper than both of their outer cuts.
  while (!partials_.empty()) {
    const std::size_t count = partials_.size();
    const std::uint64_t between = partials_.back().right_order;
    const std::uint64_t before = count > 1 ? partials_[count - 2].right_order : left_order;
    if (between < before || between < right_order) break;
    result = problem_.merge(std::move(partials_.back().result), std::move(result));
    partials_.pop_back();
  }
  partials_.push_back({std::move(result), right_order});
}

Opaque& Fold::total() {
  if (partials_.empty()) partials_.emplace_back();
  Opaque& last = partials_.back().result;
  // Where pieces have a size, the grain grows with the time of a merge instead.
  if (last && problem_.result_varies_in_size && !problem_.sized)
    earlier_.add(std::exchange(last, {}), merger());
  return last;
}

void Fold::record(const Serializer& serializer, Segment& to) const {
  for (const Opaque& result : earlier_.parts()) serializer.add_result(result, 0, to);
  for (const Partial& partial : partials_)
    serializer.add_result(partial.result, partial.right_order, to);
}

std::vector<PartialResult> Fold::finish(Cut left, Cut right, CutMaker& cuts) {
  if (partials_.empty()) partials_.emplace_back();
  if (!earlier_.parts().empty())
    partials_.back().result = earlier_.finish(std::move(partials_.back().result), merger());
  std::vector<PartialResult> partials;
  for (Partial& partial : partials_) {
    const Cut next = &partial == &partials_.back() ? right : cuts.make(partial.right_order);
    partials.push_back({std::exchange(left, next), next, std::move(partial.result)});
  }
  partials_.clear();
  return partials;
}

}  // namespace rivno::detail
