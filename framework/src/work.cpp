#include <rivno/detail/work.hpp>
#include <stdexcept>

namespace rivno::detail {

std::uint64_t Lane::walk(Piece& /*piece*/, std::uint64_t /*budget*/, Opaque& /*total*/,
                         std::vector<Piece>& /*rest*/) {
  throw std::logic_error("this executor cannot walk a tree");
}

GpuOffer Work::open_gpu(int /*rank_on_host*/, Opaque& /*cache*/) {
  GpuOffer offer;
  offer.obstacle = "this task has no GPU form, or the program was built without CUDA";
  return offer;
}

}  // namespace rivno::detail
