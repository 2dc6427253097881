#include "neighbourhoods.hpp"

#include <climits>

namespace topology {

Neighbourhoods::Neighbourhoods(const Graph& graph, int max_radius)
    : graph_(graph),
      max_radius_(max_radius),
      blocks_((graph.nodes() + BitBlock::bits - 1) / BitBlock::bits),
      memory_(2 * std::size_t(max_radius + 1) * graph.nodes() * blocks_),
      touched_(graph.nodes() + 1),
      touched_indices_(graph.nodes(), INT_MAX) {
  for (std::size_t at = 0; at < memory_.size() / 2; at += blocks_) {
    now_.push_back(&memory_[at]);
    before_.push_back(&memory_[at + memory_.size() / 2]);
  }
  for (int node = 0; node < graph.nodes(); ++node) {
    now_[node][node / BitBlock::bits].set(node % BitBlock::bits);
    touch(node);
  }
  for (int radius = 1; radius <= max_radius; ++radius) update_next_radius();
  commit();
}

// Written without a branch, since the processor could not predict one.
void Neighbourhoods::touch(int node) {
  const int touched_index = std::min(touched_indices_[node], count_);
  touched_indices_[node] = touched_index;
  touched_[count_] = node;
  count_ += touched_index == count_ ? 1 : 0;
}

void Neighbourhoods::touch(const std::vector<Link>& links) {
  for (const auto& [a, b] : links) {
    touch(a);
    touch(b);
  }
}

double Neighbourhoods::update_next_radius() {
  const auto radius = static_cast<int>(counts_.size());
  for (int i = radius > 1 ? counts_[radius - 2] : 0; i < counts_.back(); ++i) {
    for (const int other : graph_.neighbours(touched_[i])) touch(other);
  }
  counts_.push_back(count_);
  BitBlock* const* const inner = &now_[(radius - 1) * graph_.nodes()];
  for (const int node : touched()) {
    const int at = radius * graph_.nodes() + node;
    std::swap(now_[at], before_[at]);
    BitBlock* const result = now_[at];
    const std::span<const int> others = graph_.neighbours(node);
    // Four neighbours at a time keep the loop free of stores and of lookups.
    const auto part = [&](std::size_t i) { return inner[i < others.size() ? others[i] : node]; };
    const BitBlock* sum = inner[node];
    for (std::size_t i = 0; i == 0 || i < others.size(); i += 4, sum = result) {
      const BitBlock *a = part(i), *b = part(i + 1), *c = part(i + 2), *d = part(i + 3);
      for (int k = 0; k < blocks_; ++k) result[k] = sum[k] | a[k] | b[k] | c[k] | d[k];
    }
  }
  const int passes = (graph_.ports() + 3) / 4;
  return count_ * (3 + passes * (3 + 1.5 * blocks_));
}

void Neighbourhoods::commit() {
  for (const int node : touched()) touched_indices_[node] = INT_MAX;
  count_ = 0;
  counts_.resize(1);
}

void Neighbourhoods::undo() {
  for (int radius = 1; radius < std::ssize(counts_); ++radius) {
    const int first = radius * graph_.nodes();
    for (int i = 0; i < counts_[radius]; ++i) {
      std::swap(now_[first + touched_[i]], before_[first + touched_[i]]);
    }
  }
  commit();
}

}  // namespace topology
