#include "view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <embedded/flows_js.hpp>
#include <filesystem>
#include <iterator>

#include "command_line.hpp"
#include "page/page.hpp"

namespace flows {
namespace {

/// Whole numbers in full, as a spreadsheet wants them.
std::string amount_text(double amount) {
  return amount >= 1e16 ? fmt::format("{:.0f}", amount) : fmt::format("{}", amount);
}

double total_of(const Trace& trace, Part Sender::* kind, double ReceiverRange::* amount) {
  double total = 0;
  for (const Sender& sender : trace.ranks) {
    for (const ReceiverRange& range : (sender.*kind).to)
      total += range.*amount * (range.last - range.first + 1);
  }
  return total;
}

std::vector<Flow> heaviest_pairs(const Trace& trace) {
  constexpr int wanted = 5;
  std::vector<Flow> pairs;
  for (int from = 0; from < std::ssize(trace.ranks); ++from) {
    for (const ReceiverRange& range : row_of(trace.ranks[from])) {
      for (int to = range.first; to <= std::min(range.last, range.first + wanted); ++to) {
        if (to != from && range.bytes > 0) pairs.push_back({from, to, range.bytes});
      }
    }
    std::ranges::stable_sort(pairs, std::greater{}, &Flow::bytes);
    if (pairs.size() > wanted) pairs.resize(wanted);
  }
  return pairs;
}

/// The ranges become one flat list, with four numbers for each.
std::string page_data(const Part& part) {
  std::vector<double> ranges;
  for (const ReceiverRange& range : part.to) {
    ranges.insert(ranges.end(),
                  {double(range.first), double(range.last), range.bytes, range.messages});
  }
  return fmt::format(R"({{"to":[{}],"sent":[{}]}})", fmt::join(ranges, ","),
                     fmt::join(part.sent, ","));
}

}  // namespace

std::string matrix_text(const Trace& trace, double ReceiverRange::* amount) {
  constexpr std::size_t most_ranks = 16'384;
  if (trace.ranks.size() > most_ranks) {
    throw cli::UsageError(fmt::format("--csv prints up to {} ranks, and there are {}", most_ranks,
                                      trace.ranks.size()));
  }
  std::string text;
  for (const Sender& sender : trace.ranks) {
    int next = 0;
    const auto fill = [&](std::int64_t end, const std::string& cell) {
      for (; next < end; ++next) text += cell;
    };
    for (const ReceiverRange& range : row_of(sender)) {
      fill(range.first, "0,");
      fill(range.last + 1, amount_text(range.*amount) + ',');
    }
    fill(std::ssize(trace.ranks), "0,");
    text.back() = '\n';
  }
  return text;
}

std::string summary_of(const Trace& trace, bool as_json) {
  std::string text =
      fmt::format(fmt::runtime(as_json ? R"({{"ranks":{})" : "ranks: {}\n"), trace.ranks.size());
  const auto add = [&](const char* name, Part Sender::* kind, double ReceiverRange::* amount) {
    text += fmt::format(fmt::runtime(as_json ? R"(,"{}":{})" : "{}: {}\n"), name,
                        amount_text(total_of(trace, kind, amount)));
  };
  if (trace.is_matrix) {
    add("bytes", &Sender::point_to_point, &ReceiverRange::bytes);
  } else {
    add("point_to_point_bytes", &Sender::point_to_point, &ReceiverRange::bytes);
    add("point_to_point_messages", &Sender::point_to_point, &ReceiverRange::messages);
    add("collective_bytes", &Sender::collective, &ReceiverRange::bytes);
    add("collective_messages", &Sender::collective, &ReceiverRange::messages);
  }
  std::vector<std::string> pairs;
  for (const Flow& flow : heaviest_pairs(trace)) {
    pairs.push_back(fmt::format(
        fmt::runtime(as_json ? R"({{"from":{},"to":{},"bytes":{}}})" : "  {} -> {}: {} bytes\n"),
        flow.from, flow.to, amount_text(flow.bytes)));
  }
  if (as_json) return fmt::format("{},\"heaviest\":[{}]}}\n", text, fmt::join(pairs, ","));
  return pairs.empty() ? text : fmt::format("{}heaviest:\n{}", text, fmt::join(pairs, ""));
}

std::string page_of(const Trace& trace, const std::string& path) {
  std::vector<std::string> ranks;
  ranks.reserve(trace.ranks.size());
  for (const Sender& sender : trace.ranks) {
    ranks.push_back(fmt::format(R"({{"step":{},"parts":[{},{}]}})", sender.step_seconds,
                                page_data(sender.point_to_point), page_data(sender.collective)));
  }
  return page::html(
      "Information flows: " + std::filesystem::path(path).filename().string(),
      fmt::format(R"({{"isMatrix":{},"ranks":[{}]}})", trace.is_matrix, fmt::join(ranks, ",\n")),
      embedded::flows_js);
}

}  // namespace flows
