// A piece with its result, kept so that it can be computed again elsewhere or later.
#pragma once

#include <functional>
#include <optional>
#include <rivno/detail/work.hpp>

#include "compare.hpp"

namespace rivno::detail {

struct Sample {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(path, size, piece, result, seconds, rank);
  }

  SplitPath path;
  std::uint64_t size = 0;
  Bytes piece;
  /// As `shorten` leaves it.
  ValueTree result;
  double seconds = 0;
  int rank = 0;
};

ValueTree tree_of_result(const Work& work, const Opaque& result, bool with_members = false);
Sample sample_of(const Work& work, const Piece& piece, const Opaque& result);
Piece piece_of_sample(const Work& work, const Sample& sample);

/// Computes a sample's piece again, aside from any run. Nothing where this rank cannot.
using Recompute = std::function<std::optional<ValueTree>(const Sample&)>;
/// What it makes must end on the same thread, since it holds a workspace.
using MakeRecompute = std::function<Recompute()>;

}  // namespace rivno::detail
