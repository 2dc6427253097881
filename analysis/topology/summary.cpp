#include "summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <embedded/topology_js.hpp>

#include "files/topology_file.hpp"
#include "page/page.hpp"

namespace topology {
namespace {

std::size_t highest(const std::vector<double>& values) {
  return std::ranges::max_element(values) - values.begin();
}

std::string json_pair(const Link& link) { return fmt::format("[{},{}]", link.first, link.second); }

// The fields that the network and the standards have alike.
std::string json_fields(const NetworkMetrics& metrics) {
  std::vector<std::string> links;
  std::ranges::transform(metrics.links, std::back_inserter(links), json_pair);
  const std::size_t busiest = highest(metrics.loads);
  return fmt::format(R"("cost":{},"degree":{},"diameter":{},"busiest_link":{},"links":[{}])",
                     metrics.cost, metrics.degree, metrics.diameter,
                     links.empty() ? "null"
                                   : fmt::format(R"({{"link":{},"bytes":{}}})", links[busiest],
                                                 metrics.loads[busiest]),
                     fmt::join(links, ","));
}

// Prints all digits, where that is short enough to read.
std::string figure(double bytes) {
  return bytes >= 1e5 && bytes < 1e15 ? fmt::format("{:.0f}", bytes) : fmt::format("{:.6g}", bytes);
}

std::string against(double cost, double base) {
  return fmt::format("{:+.1f}%", base > 0 ? 100 * (cost / base - 1) : 0);
}

}  // namespace

Summary::Summary(const Demand& demand, const Request& request, const Synthesis& synthesis)
    : request_(request),
      synthesis_(synthesis),
      bytes_(demand.in_bytes(demand.total())),
      lower_bound_(demand.in_bytes(least_cost(demand, synthesis.graph.ports()))),
      greedy_cost_(demand.in_bytes(cost_of(synthesis.greedy, demand))),
      metrics_(synthesis.graph, demand) {
  // The two are summed in different orders, so they may differ by rounding alone.
  if (meets(metrics_.cost, lower_bound_)) lower_bound_ = metrics_.cost;
  for (const Standard& standard : synthesis.standards)
    standards_.emplace_back(standard.graph, demand);
  if (request.tolerate > 0) failures_ = failure_costs(synthesis.graph, demand);
}

std::string Summary::json(bool in_full) const {
  std::string text = fmt::format(
      R"({{"format":"{}","version":{},"nodes":{},{},"bytes":{},"lower_bound":{},"greedy_cost":{},)"
      R"("tolerate":{},"seed":{})",
      rivno::detail::network_format, rivno::detail::network_version, synthesis_.graph.nodes(),
      json_fields(metrics_), bytes_, lower_bound_, greedy_cost_, request_.tolerate, request_.seed);
  if (failures_) {
    const std::size_t link = highest(failures_->of_links);
    const std::size_t node = highest(failures_->of_nodes);
    text += fmt::format(
        R"(,"worst_failure":{{"cost":{},"link":{},"link_cost":{},"node":{},"node_cost":{}}})",
        std::max(failures_->of_links[link], failures_->of_nodes[node]),
        json_pair(metrics_.links[link]), failures_->of_links[link], node,
        failures_->of_nodes[node]);
  }
  if (!in_full) return text + "}\n";
  std::vector<std::string> standards;
  standards.reserve(standards_.size());
  for (const Standard& standard : synthesis_.standards) {
    standards.push_back(fmt::format(R"({{"name":"{}","shape":"{}","fits":{},{}}})", standard.name,
                                    standard.shape, standard.fits,
                                    json_fields(standards_[standards.size()])));
  }
  return fmt::format(R"({},"standards":[{}],"seconds":{},"hurried":{}}}{})", text,
                     fmt::join(standards, ","), synthesis_.seconds, synthesis_.was_cut_short, '\n');
}

std::vector<std::vector<std::string>> Summary::table() const {
  std::vector<Row> rows{{"synthesised", metrics_.cost, &metrics_, ""},
                        {"lower bound", lower_bound_, nullptr, ""},
                        {"greedy start", greedy_cost_, nullptr, ""}};
  for (std::size_t i = 0; i < standards_.size(); ++i) {
    const Standard& standard = synthesis_.standards[i];
    const char* const flaw =
        standards_[i].degree > request_.degree ? "too many links" : "too fragile";
    rows.push_back({standard.name + (standard.shape.empty() ? "" : " ") + standard.shape,
                    standards_[i].cost, &standards_[i], standard.fits ? "" : flaw});
  }
  std::vector<std::vector<std::string>> cells{{"network", "bytes x hops", "against it", "mean hops",
                                               "degree", "diameter", "busiest link", ""}};
  for (const auto& [label, cost, metrics, remark] : rows) {
    cells.push_back({label, figure(cost), metrics == &metrics_ ? "" : against(cost, metrics_.cost),
                     fmt::format("{:.3f}", bytes_ > 0 ? cost / bytes_ : 0), "", "", "", remark});
    if (metrics == nullptr) continue;
    cells.back()[4] = std::to_string(metrics->degree);
    cells.back()[5] = std::to_string(metrics->diameter);
    if (!metrics->loads.empty()) cells.back()[6] = figure(std::ranges::max(metrics->loads));
  }
  return cells;
}

std::vector<std::string> Summary::remarks() const {
  std::vector<std::string> lines{fmt::format("nodes: {}", synthesis_.graph.nodes()),
                                 fmt::format("links: {}", metrics_.links.size())};
  const auto named = [&](std::size_t link) {
    return fmt::format("{}-{}", metrics_.links[link].first, metrics_.links[link].second);
  };
  if (bytes_ > 0) {
    const std::size_t link = highest(metrics_.loads);
    lines.push_back(fmt::format("busiest link: {}, with {:.1f}% of all bytes", named(link),
                                100 * (metrics_.loads[link] / bytes_)));
  } else {
    lines.emplace_back("there is no traffic, so any connected network is as good");
  }
  if (failures_) {
    const auto after = [&](double cost) {
      return fmt::format("{} ({})", figure(cost), against(cost, metrics_.cost));
    };
    const std::size_t link = highest(failures_->of_links);
    const std::size_t node = highest(failures_->of_nodes);
    lines.push_back(fmt::format(
        "verified: it stays connected when any {} of its nodes and links fail", request_.tolerate));
    lines.push_back(fmt::format("cost after the worst failure of a link, {}: {}", named(link),
                                after(failures_->of_links[link])));
    lines.push_back(
        fmt::format("cost after the worst failure of a node, {}: {}, without its own traffic", node,
                    after(failures_->of_nodes[node])));
  }
  return lines;
}

std::string Summary::text() const {
  const auto cells = table();
  std::vector<std::size_t> widths(cells.front().size());
  for (const auto& row : cells) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : cells) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return fmt::format(
      "{}\n{}\nsearch: {:.1f} s{}\n", text, fmt::join(remarks(), "\n"), synthesis_.seconds,
      synthesis_.was_cut_short ? ", cut short by --seconds, so the seed may give another graph"
                               : "");
}

// None of the texts in its data is the user's, or has a letter that JSON would escape.
std::string Summary::page(const std::string& title) const {
  std::vector<std::string> rows;
  for (const auto& row : table())
    rows.push_back(fmt::format(R"(["{}"])", fmt::join(row, R"(",")")));
  const std::string data = fmt::format(
      R"({{"network":{},"loads":[{}],"table":[{}],"remarks":["{}"]}})", json(false),
      fmt::join(metrics_.loads, ","), fmt::join(rows, ","), fmt::join(remarks(), R"(",")"));
  return page::html(title, data, embedded::topology_js);
}

}  // namespace topology
