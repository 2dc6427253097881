#include "link_model.hpp"

#include <algorithm>
#include <cmath>

namespace rivno::detail {
namespace {

// Of the newest transfer, so that a change in the link's load shows within about ten.
constexpr double newest_weight = 0.2;

}  // namespace

void LinkModel::record(double bytes, double seconds) {
  seconds = std::max(seconds, 1e-9);
  const double error = std::min(std::abs(seconds / this->seconds(bytes) - 1), 1.0);
  spread_ += newest_weight * (error - spread_);
  ++count_;
  const double weight = rule_ == TransferEstimate::last   ? 1
                        : rule_ == TransferEstimate::mean ? 1 / count_
                                                          : std::max(newest_weight, 1 / count_);
  plain_byte_seconds_ += weight * (seconds / bytes - plain_byte_seconds_);
  fit(bytes, seconds);
}

double LinkModel::seconds(double bytes) const {
  return rule_ == TransferEstimate::linear ? latency_seconds_ + bytes * byte_seconds_
                                           : bytes * plain_byte_seconds_;
}

void LinkModel::fit(double bytes, double seconds) {
  const double weight = std::max(newest_weight, 1 / count_);
  const double more_bytes = bytes - mean_bytes_;
  const double more_seconds = seconds - mean_seconds_;
  mean_bytes_ += weight * more_bytes;
  mean_seconds_ += weight * more_seconds;
  variance_ = (1 - weight) * (variance_ + weight * more_bytes * more_bytes);
  covariance_ = (1 - weight) * (covariance_ + weight * more_bytes * more_seconds);

  // Transfers of like sizes cannot tell latency from bandwidth. The old line's error then goes
  // mostly to whichever of its two terms is the larger.
  const double streaming = byte_seconds_ * mean_bytes_;
  const double blame = std::pow(streaming / std::hypot(streaming, latency_seconds_), 2);
  const double guess =
      byte_seconds_ + blame * (mean_seconds_ - streaming - latency_seconds_) / mean_bytes_;
  const double doubt = std::pow(std::max(0.1 * mean_bytes_, 65536.0), 2);
  const double slope = (covariance_ + doubt * guess) / (variance_ + doubt);

  constexpr double least_byte_seconds = 1e-11;
  byte_seconds_ = std::min(std::max(slope, least_byte_seconds), mean_seconds_ / mean_bytes_);
  latency_seconds_ = std::max(mean_seconds_ - byte_seconds_ * mean_bytes_, 0.0);
}

}  // namespace rivno::detail
