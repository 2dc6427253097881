// Messages as bytes. All ranks run one binary, so the layout is private and may change.
#pragma once

#include <rivno/balancer/message.hpp>
#include <rivno/detail/work.hpp>

#include "blocks.hpp"
#include "experience.hpp"
#include "transport.hpp"

namespace rivno::detail {

struct Header {
  JobId job = 0;
  Kind kind = Kind::steal;
  /// The letter is a job's whole result. It is packed once and passed on unopened.
  bool is_result = false;
  /// The sender's idea of what the job is.
  std::uint64_t fingerprint = 0;
};

Header header_of(const Letter& letter);

/// A job's first message goes up the tree, which finds different data early. No result gets past a
/// rank without the others, so none is missed.
constexpr bool carries_data_digest(Kind kind) {
  return kind == Kind::progress || kind == Kind::repayment || kind == Kind::snapshot;
}
ByteView data_digest_of(const Letter& letter);

/// `work` may be null for a message that carries no piece or result.
Letter encode(const Message& message, const Work* work, ByteView data_digest = {});
Message decode(const Arrival& arrival, const Work* work);

Letter encode_result(JobId job, const Lesson& lesson, const Opaque& result, const Work& work);
Lesson decode_lesson(const Letter& letter);
Opaque decode_result(const Letter& letter, const Work& work);

}  // namespace rivno::detail
