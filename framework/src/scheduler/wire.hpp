// Messages as bytes. All ranks run one binary, so the layout is private and may change.
#pragma once

#include <rivno/detail/work.hpp>

#include "balancer/protocol/message.hpp"
#include "base/blocks.hpp"
#include "mpi/transport.hpp"
#include "run_history.hpp"

namespace rivno::detail {

struct Header {
  JobId job = 0;
  Kind kind = Kind::steal;
  /// The packet is a job's whole result. It is packed once and passed on unopened.
  bool is_result = false;
  /// Loading that result runs the user's code.
  bool has_own_load = false;
  /// The sender's idea of what the job is.
  std::uint64_t fingerprint = 0;
  std::uint32_t epoch = 0;
  SharedState shared_state{};
};

Header header_of(const Packet& packet);

/// `work` may be null for a message that carries no piece or result.
Packet encode(const Message& message, const Work* work);
/// The message's `data_digest` points into the packet.
Message decode(const Arrival& arrival, const Work* work);

Packet encode_result(JobId job, const TuningHints& hints, const Opaque& result, const Work& work);
Opaque decode_result(const Packet& packet, const Work& work, TuningHints& hints);
/// Whether a packed result may fail to arrive or to load on some ranks and not on others.
bool may_fail_to_load(const Packet& result);

}  // namespace rivno::detail
