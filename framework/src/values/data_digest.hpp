// The digest of a task's data as bytes, and what differs between two of them.
#pragma once

#include <optional>
#include <rivno/detail/data_digester.hpp>
#include <rivno/detail/work.hpp>
#include <string>
#include <string_view>

#include "base/blocks.hpp"

namespace rivno::detail {

class DataDigest {
 public:
  /// It runs the user's code. `fingerprint` is that of the run's options.
  DataDigest(const Work& work, const std::string& fingerprint, bool is_submitted);

  /// Adds a digest of all elements of large containers, where the first took only samples.
  void add_whole();
  /// Empty where nothing can be seen.
  [[nodiscard]] const Bytes& bytes() const { return bytes_; }
  /// The user has said what tells this problem from others.
  [[nodiscard]] bool is_fingerprint() const { return is_fingerprint_; }
  /// Whether another digest has that second part.
  static bool has_whole(ByteView bytes);

  /// Such as "member factor is 7 on rank 0 and 0 on rank 1", where `here` is "on rank 0". Nothing
  /// if only real numbers differ, by no more than the tolerance.
  [[nodiscard]] std::optional<std::string> difference(ByteView other, double tolerance,
                                                      std::string_view here,
                                                      std::string_view there) const;

 private:
  [[nodiscard]] DataDigester digest(DataDigester::Mode mode) const;

  const Work& work_;
  const std::string& fingerprint_;
  bool is_submitted_;
  bool is_fingerprint_ = false;
  bool lacks_whole_ = false;
  /// A block with the sampled digests of the members, and perhaps a block with the whole ones.
  Bytes bytes_;
};

}  // namespace rivno::detail
