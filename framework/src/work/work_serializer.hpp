// Turns a job's own pieces and results into bytes or a snapshot, and back.
#pragma once

#include <rivno/detail/work.hpp>

#include "balancer/protocol/message.hpp"
#include "base/blocks.hpp"

namespace rivno::detail {

class WorkSerializer final : public Serializer {
 public:
  explicit WorkSerializer(const Work& work) : work_(work) {}

  [[nodiscard]] Bytes pack(const Opaque& value, bool is_result) const override;
  /// Throws where loading does not take exactly what saving gave.
  [[nodiscard]] Opaque unpack(ByteView bytes, bool is_result) const;

  /// Without `with_results`, pieces that are done have no value.
  [[nodiscard]] std::vector<Piece> unpack(const Snapshot& snapshot, bool with_results) const;
  /// Merges the results that may merge, so that each worker's does not take room of its own.
  void compact(Snapshot& snapshot) const;

 private:
  const Work& work_;
};

}  // namespace rivno::detail
