// Fails a job whose ranks hold different data. The digest travels with the job's own messages.
#pragma once

#include <fmt/format.h>

#include <string>

#include "scheduler/hooks.hpp"
#include "values/data_digest.hpp"

namespace rivno::detail {

class DataCheck final : public JobHook {
 public:
  DataCheck(const DataDigest& data, const std::string& name, int rank, double tolerance)
      : data_(data), name_(name), rank_(rank), tolerance_(tolerance) {}

  void on_send(Message& message) override { message.data_digest = data_.bytes(); }

  void on_receive(const Message& message) override {
    if (!carries_data_digest(message.kind) ||
        std::ranges::equal(message.data_digest, data_.bytes()))
      return;
    const auto difference =
        data_.difference(message.data_digest, tolerance_, fmt::format("on rank {}", rank_),
                         fmt::format("on rank {}", message.from));
    if (!difference) return;
    throw Failure{fmt::format(
        "ranks hold different data: in {}, {}. A piece may run on any rank, so all must have the "
        "same. Share rank 0's with runtime.from_root{}",
        name_, *difference,
        data_.is_fingerprint() ? ", or leave what differs on purpose out of the fingerprint"
                               : "; if ranks differ on purpose, give the task a fingerprint() or "
                                 "set RunOptions::fingerprint")};
  }

 private:
  const DataDigest& data_;
  const std::string& name_;
  int rank_;
  double tolerance_;
};

}  // namespace rivno::detail
