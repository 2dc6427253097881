// How long a transfer will take on one kind of link, from those that it has carried.
#pragma once

#include <rivno/choices.hpp>

namespace rivno::detail {

class LinkModel {
 public:
  explicit LinkModel(TransferEstimate rule) : rule_(rule) {}

  void record(double bytes, double seconds);

  /// By the chosen rule.
  [[nodiscard]] double seconds(double bytes) const;
  /// The recent predictions' mean error, over the prediction.
  [[nodiscard]] double spread() const { return spread_; }
  [[nodiscard]] bool is_measured() const { return count_ > 0; }

  // The straight line, which is fitted whatever the rule.
  [[nodiscard]] double latency_seconds() const { return latency_seconds_; }
  [[nodiscard]] double byte_seconds() const { return byte_seconds_; }

  /// What recent transfers have achieved, latency and all.
  [[nodiscard]] double bytes_per_second() const {
    return is_measured() ? mean_bytes_ / mean_seconds_ : 1 / byte_seconds_;
  }

 private:
  void fit(double bytes, double seconds);

  TransferEstimate rule_;
  double count_ = 0;
  double spread_ = 0.5;
  // Until something is measured, cautious figures for a cluster's network.
  double latency_seconds_ = 50e-6;
  double byte_seconds_ = 0.5e-9;
  /// What `ewma`, `mean` or `last` makes of the seconds a byte.
  double plain_byte_seconds_ = 0.5e-9;
  // Moments of the recent transfers.
  double mean_bytes_ = 0;
  double mean_seconds_ = 0;
  double variance_ = 0;
  double covariance_ = 0;
};

}  // namespace rivno::detail
