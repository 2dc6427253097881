#include "sample.hpp"

#include "work/work_serializer.hpp"

namespace rivno::detail {

ValueTree tree_of_result(const Work& work, const Opaque& result, bool with_members) {
  ValueTreeBuilder builder(with_members);
  Writer writer(builder);
  if (result) work.save_result(writer, result);
  return std::move(builder.tree);
}

Sample sample_of(const Work& work, const Piece& piece, const Opaque& result) {
  return {piece.path, piece.size, WorkSerializer(work).pack(piece.value, false),
          shorten(tree_of_result(work, result))};
}

Piece piece_of_sample(const Work& work, const Sample& sample) {
  Reader reader(sample.piece);
  // Where pieces have no size, only leaves are computed.
  return {work.load_piece(reader), sample.path, sample.size, 0, !work.sized};
}

}  // namespace rivno::detail
