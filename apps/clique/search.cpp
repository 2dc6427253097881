#include "search.hpp"

#include <algorithm>
#include <utility>

#include "colouring.hpp"

namespace clique {
namespace {

/// The adjacency rows of the whole graph, or of a subgraph that was copied into narrow rows.
struct Rows {
  const Word* bits;
  /// Each row's vertex in the graph. Null for the graph itself.
  const Vertex* origins = nullptr;

  [[nodiscard]] Vertex origin(Vertex row) const { return origins == nullptr ? row : origins[row]; }
};

class Searcher {
 public:
  Searcher(const Graph& graph, int bound, std::int64_t budget, const SubgraphKernel& kernel)
      : graph_(graph), kernel_(kernel), bound_(bound), budget_(budget) {}

  Step run(const Subtree& subtree) && {
    if (subtree.ceiling <= bound_) return {};
    clique_ = subtree.clique;
    first_level_ = size_ = static_cast<int>(clique_.size());
    const int count = kernel_.count(subtree.candidates);
    clique_.resize(size_ + count);
    // Getting to the first branch may take this much, in a wide graph.
    budget_ = std::max(budget_, 2 * cost_of(count, graph_.words()));
    enter<any_width>({graph_.rows().data()}, subtree.candidates, subtree.branches);
    limit_rest(subtree.ceiling);
    return std::move(step_);
  }

 private:
  static constexpr int all_branches = most_vertices;
  /// The first level's branches are the largest, and thieves need several to choose from.
  static constexpr int first_level_parts = 4;

  static std::int64_t cost_of(int vertices, std::size_t words) {
    return vertices * static_cast<std::int64_t>(1 + words / 4);
  }

  // Nearly all nodes have few candidates, and colouring is several times as quick in one word.
  template <int Words>
  void enter(Rows rows, const Set<Words>& candidates, int branches) {
    if constexpr (Words == 1) {
      expand<1>(rows, candidates, word_bits, branches);
    } else {
      const int count = kernel_.count(candidates);
      if (size_ + count <= bound_) {
        work_ += cost_of(1, candidates.size());
      } else if (count <= word_bits) {
        expand_in_subgraph<1>(rows, candidates, branches);
      } else if (Words == any_width && count <= most_narrow_words * word_bits) {
        expand_in_subgraph<most_narrow_words>(rows, candidates, branches);
      } else {
        expand<Words>(rows, candidates, count, branches);
      }
    }
  }

  template <int Words>
  [[gnu::noinline]] void expand_in_subgraph(Rows rows, std::span<const Word> candidates,
                                            int branches) {
    std::array<Word, Words * Words * word_bits> bits;
    std::array<Vertex, Words * word_bits> origins;
    int count = 0;
    for_each_member(candidates, [&](Vertex row) { origins[count++] = rows.origin(row); });
    kernel_.copy(rows.bits, candidates, Words, bits.data());
    work_ += cost_of(count, candidates.size());
    Set<Words> all;
    for (int word = 0; word < Words; ++word) {
      const int left = count - word * word_bits;
      all[word] = left >= word_bits ? ~Word{0} : bit_of(left) - 1;
    }
    expand<Words>({bits.data(), origins.data()}, all, count, branches);
  }

  template <int Words>
  void expand(Rows rows, Set<Words> candidates, int most_candidates, int branches) {
    const int size = size_;
    const std::size_t words = candidates.size();
    Order<Words> order;
    if constexpr (Words == any_width) order.resize(most_candidates);
    const Colouring colouring =
        colour_greedily<Words>(rows.bits, candidates, bound_ - size, order.data());
    work_ += cost_of(colouring.vertices, words);
    if (colouring.vertices == 0 && size > bound_) {
      bound_ = size;
      step_.best.assign(clique_.begin(), clique_.begin() + size);
    }

    // What is left of a one-word level is seldom worth a step of its own, so it may overrun.
    const std::int64_t most_work = Words == 1 ? 4 * budget_ : budget_;
    const int last = std::max(colouring.listed - branches, 0);
    Set<Words> next = candidates;
    for (int place = colouring.listed; place-- > last;) {
      const auto [vertex, colour] = order[place];
      if (size + colour <= bound_) return;
      if (work_ > most_work || !step_.rest.empty()) {
        defer_branches(rows, candidates, std::span(order).subspan(last, place + 1 - last));
        return;
      }
      erase(candidates.data(), vertex);
      const Word* const row = rows.bits + vertex * words;
      for (std::size_t word = 0; word < words; ++word) next[word] = candidates[word] & row[word];
      ++step_.nodes;
      clique_[size_++] = rows.origin(vertex);
      enter<Words>(rows, next, all_branches);
      size_ = size;
      limit_rest(size + colour);
    }
  }

  /// Ends the step at this level, by adding its `untried` branches to `step_.rest`. The last of
  /// them would have been tried next.
  [[gnu::noinline]] void defer_branches(Rows rows, std::span<const Word> candidates,
                                        std::span<const Coloured> untried) {
    while (size_ + untried.front().colour <= bound_) untried = untried.subspan(1);
    Subtree part{{clique_.begin(), clique_.begin() + size_}, std::vector<Word>(graph_.words())};
    for_each_member(candidates,
                    [&](Vertex row) { insert(part.candidates.data(), rows.origin(row)); });
    for (int parts = size_ == first_level_ ? first_level_parts : 1; !untried.empty(); --parts) {
      part.branches = (static_cast<int>(untried.size()) + parts - 1) / parts;
      part.ceiling = size_ + untried.back().colour;
      step_.rest.push_back(part);
      for (const Coloured branch : untried.last(part.branches)) {
        erase(part.candidates.data(), rows.origin(branch.vertex));
      }
      untried = untried.first(untried.size() - part.branches);
    }
  }

  void limit_rest(int ceiling) {
    for (Subtree& part : step_.rest) part.ceiling = std::min(part.ceiling, ceiling);
  }

  const Graph& graph_;
  const SubgraphKernel& kernel_;
  int bound_;
  std::int64_t budget_;
  std::int64_t work_ = 0;
  /// Its first `size_` are the current node's.
  Clique clique_;
  int size_ = 0;
  int first_level_ = 0;
  Step step_;
};

}  // namespace

Subtree whole_tree(const Graph& graph) {
  Subtree all{{}, std::vector<Word>(graph.words()), graph.vertices(), graph.vertices()};
  for (int vertex = 0; vertex < graph.vertices(); ++vertex) insert(all.candidates.data(), vertex);
  return all;
}

Step search(const Graph& graph, const Subtree& subtree, int bound, std::int64_t budget,
            const SubgraphKernel& kernel) {
  return Searcher(graph, bound, budget, kernel).run(subtree);
}

}  // namespace clique
