// The synthesised network's figures beside the standard networks', as net.json, text and a page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "failures.hpp"
#include "network_metrics.hpp"
#include "synthesis.hpp"

namespace topology {

class Summary {
 public:
  /// `synthesis` must outlive this.
  Summary(const Demand& demand, const Request& request, const Synthesis& synthesis);

  [[nodiscard]] const NetworkMetrics& metrics() const { return metrics_; }

  /// One line of JSON. Unless `in_full`, it leaves out the standard networks and the search's time,
  /// so that a seed always gives the same file.
  [[nodiscard]] std::string json(bool in_full) const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string page(const std::string& title) const;

 private:
  struct Row {
    std::string label;
    double cost;
    /// Null where there is only a cost.
    const NetworkMetrics* metrics;
    std::string remark;
  };

  [[nodiscard]] std::vector<std::vector<std::string>> table() const;
  [[nodiscard]] std::vector<std::string> remarks() const;

  Request request_;
  const Synthesis& synthesis_;
  double bytes_;
  double lower_bound_;
  double greedy_cost_;
  NetworkMetrics metrics_;
  std::vector<NetworkMetrics> standards_;
  std::optional<FailureCosts> failures_;
};

}  // namespace topology
