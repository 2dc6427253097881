// All that a trace holds. docs/flows.md has the file's format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "traffic.hpp"

namespace flows {

/// The largest amount that a file may give, so that no sum overflows.
constexpr double most_bytes = 1e30;

/// What each receiver from `first` to `last` got.
struct ReceiverRange {
  int first;
  int last;
  double bytes;
  double messages;
};

/// A rank's point-to-point traffic, or its collective traffic.
struct Part {
  /// In order, without overlaps.
  std::vector<ReceiverRange> to;
  /// Bytes in each step of time.
  std::vector<double> sent;
};

struct Sender {
  double step_seconds = 0;
  Part point_to_point;
  Part collective;
};

struct Trace {
  std::vector<Sender> ranks;
  /// A matrix is held as point-to-point traffic with no times and no messages.
  bool is_matrix = false;
};

/// From a trace or a CSV matrix. The kind that is not wanted is left with no traffic.
Trace read_trace(const std::string& path, Kinds kinds);

Trace parse_matrix(std::string_view text, const std::string& path);

/// The sum of a sender's point-to-point and collective traffic, sorted by receiver.
std::vector<ReceiverRange> row_of(const Sender& sender);

}  // namespace flows
