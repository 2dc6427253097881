// A piece's data on a GPU: copied there before a launch, and its output copied back.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <rivno/detail/patch.hpp>
#include <rivno/gpu/stream.hpp>
#include <span>
#include <vector>

namespace rivno::detail {

/// For one executor in one job.
class DeviceViews {
 public:
  explicit DeviceViews(gpu::Stream& stream) : stream_(stream) {}

  /// Queues the copies, and gives the same bindings in device memory.
  std::span<const Binding> upload(std::span<const Binding> on_host);
  /// Once the launch has finished.
  void download(std::span<const Binding> on_host);

 private:
  /// All that this rank holds of an array that is read again and again.
  struct Mirror {
    std::size_t bytes_copied = 0;
    bool tried = false;
    std::shared_ptr<void> memory;
  };

  /// Null where the binding must be copied by itself.
  std::byte* find_in_mirror(const Binding& binding, std::size_t bytes);

  gpu::Stream& stream_;
  std::vector<Binding> on_device_;
  std::map<const Source*, Mirror> mirrors_;
};

}  // namespace rivno::detail
