// All that a rank keeps for data from job to job.
#pragma once

#include <algorithm>

#include "balancer/policy/victims.hpp"
#include "data_transport.hpp"
#include "file_readers.hpp"

namespace rivno::detail {

struct DataService {
  static constexpr int file_link = 0;

  DataService(std::unique_ptr<Transport> its_transport, const Options& its_options,
              const std::vector<Address>& its_addresses, int its_rank, EventCount& event,
              BufferCache::TransferHook on_transfer)
      : options(its_options),
        addresses(its_addresses),
        rank(its_rank),
        worker_event(event),
        cache(options, 2 + static_cast<int>(addresses[rank].size()), event, std::move(on_transfer)),
        transport(std::move(its_transport), store, cache, rank),
        readers(cache) {}

  /// From 1 for the nearest ranks.
  [[nodiscard]] int link_to(int other) const {
    const Address& own = addresses[rank];
    return 1 + static_cast<int>(own.end() - std::ranges::mismatch(own, addresses[other]).in1);
  }

  /// A lone rank must call no MPI, since its program may be doing so on another thread.
  bool poll(double now) { return addresses.size() > 1 && transport.poll(now); }

  const Options& options;
  const std::vector<Address>& addresses;
  int rank;
  EventCount& worker_event;
  Store store;
  BufferCache cache;
  DataTransport transport;
  FileReaders readers;
  double polled_at = 0;
};

}  // namespace rivno::detail
