// A file whose byte ranges pieces can read.
#pragma once

#include <array>
#include <cstdint>
#include <rivno/detail/patch.hpp>
#include <utility>

namespace rivno {

/// A handle from `Runtime::file`. The file stays open as long as any copy lasts.
class File {
 public:
  /// In bytes, when it was opened.
  [[nodiscard]] std::int64_t size() const { return detail::bounds_of(*source_)[0].end; }

  /// For Rivno: what checkpoints compare of a task's file.
  [[nodiscard]] std::array<std::uint64_t, 2> rivno_data() const {
    return {static_cast<std::uint64_t>(size()), content_hash_};
  }

 private:
  friend class Context;
  friend class Needs;
  friend class Runtime;
  File(detail::SharedSource source, std::uint64_t content_hash)
      : source_(std::move(source)), content_hash_(content_hash) {}

  detail::SharedSource source_;
  /// 0 without a checkpoint.
  std::uint64_t content_hash_;
};

}  // namespace rivno
