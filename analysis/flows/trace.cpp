#include "trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "field.hpp"
#include "files.hpp"

namespace flows {
namespace {

using files::Field;

Part read_part(const Field& field, std::size_t ranks) {
  Part part;
  for (const Field& item : field["to"].list()) {
    const std::vector<Field> values = item.list();
    if (values.size() != 4) throw item.error("must be [first, last, bytes, messages]");
    const ReceiverRange range{values[0].index(ranks), values[1].index(ranks),
                              values[2].number(most_bytes), values[3].number(most_bytes)};
    if (range.first > range.last || (!part.to.empty() && range.first <= part.to.back().last)) {
      throw item.error("has receivers out of order");
    }
    part.to.push_back(range);
  }
  for (const Field& bytes : field["sent"].list()) part.sent.push_back(bytes.number(most_bytes));
  return part;
}

Trace parse_trace(const std::string& text, const std::string& path) {
  const nlohmann::json json = files::parse_json(text, path);
  files::check_format(json, path, "rivno-flows", 1);
  const std::vector<Field> ranks = Field(json, path)["ranks"].list(1);
  Trace trace;
  for (const Field& rank : ranks) {
    const Field step = rank["step_nanoseconds"];
    if (step.number() < 1) throw step.error("must be 1 or more");
    trace.ranks.push_back({step.number() / 1e9, read_part(rank["point_to_point"], ranks.size()),
                           read_part(rank["collective"], ranks.size())});
  }
  return trace;
}

}  // namespace

Trace read_trace(const std::string& path, Kinds kinds) {
  const std::string text = files::read_bytes(path, 256);
  const std::size_t start = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (start == std::string::npos || text[start] != '{') {
    Trace matrix = parse_matrix(text, path);
    if (kinds == Kinds::all) return matrix;
    throw cli::UsageError(fmt::format("--kinds needs a trace, and '{}' is a matrix", path));
  }
  Trace trace = parse_trace(text, path);
  if (kinds == Kinds::all) return trace;
  for (Sender& sender : trace.ranks) {
    Part& unwanted = kinds == Kinds::collective ? sender.point_to_point : sender.collective;
    unwanted.to.clear();
    std::ranges::fill(unwanted.sent, 0);
  }
  return trace;
}

std::vector<ReceiverRange> row_of(const Sender& sender) {
  const std::vector<ReceiverRange>& left = sender.point_to_point.to;
  const std::vector<ReceiverRange>& right = sender.collective.to;
  if (left.empty() || right.empty()) return left.empty() ? right : left;
  std::vector<int> edges;
  for (const auto* ranges : {&left, &right}) {
    for (const ReceiverRange& range : *ranges)
      edges.insert(edges.end(), {range.first, range.last + 1});
  }
  std::ranges::sort(edges);
  std::vector<ReceiverRange> row;
  for (std::size_t i = 1; i < edges.size(); ++i) {
    ReceiverRange sum{edges[i - 1], edges[i] - 1, 0, 0};
    for (const auto* ranges : {&left, &right}) {
      const auto range = std::ranges::lower_bound(*ranges, sum.first, {}, &ReceiverRange::last);
      if (range == ranges->end() || range->first > sum.first) continue;
      sum.bytes += range->bytes;
      sum.messages += range->messages;
    }
    if (sum.first <= sum.last && sum.bytes + sum.messages > 0) row.push_back(sum);
  }
  return row;
}

}  // namespace flows
