// Hashes the children of several nodes, one child to each lane of a vector.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "child_batch.hpp"
#include "kernels/vectors.hpp"
#include "tree.hpp"

namespace uts {

template <class V>
[[gnu::flatten]] std::size_t hash_children(std::span<const Node> parents, ChildBatch& batch) {
  using Words = typename V::Words;
  using kernels::load;
  using kernels::store;

  // A parent fills whole vectors, and the next one overwrites the lanes that were too many.
  alignas(Words) ChildBatch::Column numbers;
  std::size_t taken = 0;
  std::size_t size = 0;
  for (; taken < parents.size() && size + parents[taken].children <= ChildBatch::capacity;
       ++taken) {
    const Node parent = parents[taken];
    for (std::uint32_t child = 0; child < parent.children; child += V::words) {
      const std::size_t at = size + child;
      for (int word = 0; word < 5; ++word) {
        store(&batch.state[word][at], Words{} + parent.state[word]);
      }
      store(&batch.depth[at], Words{} + (parent.depth + 1));
      store(&numbers[at], kernels::lane_numbers<Words>() + child);
    }
    size += parent.children;
  }
  batch.size = size;

  for (std::size_t at = 0; at < size; at += V::words) {
    std::array<Words, 6> message;
    for (int word = 0; word < 5; ++word) message[word] = load<Words>(&batch.state[word][at]);
    message[5] = load<Words>(&numbers[at]);
    const std::array<Words, 5> digest = sha1(message);
    for (int word = 0; word < 5; ++word) store(&batch.state[word][at], digest[word]);
  }
  return taken;
}

}  // namespace uts
