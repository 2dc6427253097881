// Moves the parts of arrays between ranks, for all of a rank's jobs.
//
// Data is always pulled: its receiver posts a receive, and then asks. A rank answers with nothing
// unless the job is open there, since its arrays may not be ready for that job, or be past it.
// Output is offered to its owner, who pulls it, copies it into place and confirms.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "arrays/store.hpp"
#include "buffer_cache.hpp"
#include "mpi/transport.hpp"

namespace rivno::detail {

/// Output for one owner.
struct WriteBack {
  std::uint64_t array = 0;
  Box<2> box;
  int owner = 0;
  Payload payload;
  /// Let go when the owner has confirmed, or the job has closed.
  std::shared_ptr<void> receipt;
};

/// One thread at a time.
class DataTransport {
 public:
  DataTransport(std::unique_ptr<Transport> transport, const Store& store, BufferCache& cache,
                int rank);

  void open(JobId job) { jobs_[job]; }
  void close(JobId job) { jobs_.erase(job); }
  void offer(JobId job, WriteBack write_back);

  /// Another rank has asked for an array that this one no longer has.
  [[nodiscard]] bool lacks_array(JobId job) const { return jobs_.at(job).lacks_array; }

  /// True if anything came.
  bool poll(double now);
  /// Only deals with the transfers that are over. True if any of them was a receive.
  bool reap();
  [[nodiscard]] bool is_transferring() const { return transport_->is_transferring(); }

  /// Gives up the draining transport.
  std::unique_ptr<Transport> leave();

 private:
  struct DataMessage {
    enum class Kind : std::uint8_t {
      fetch,    ///< "Send what you hold of `box` in `array`."
      probe,    ///< "Send one byte if the job is open."
      offer,    ///< "I have output, `write_back`, for what you hold of `box` in `array`."
      collect,  ///< "Send `write_back`."
      confirm,  ///< "`write_back` is in place."
    };
    Kind kind = Kind::fetch;
    JobId job = 0;
    std::uint64_t array = 0;
    Box<2> box{};
    std::uint64_t write_back = 0;
    std::int64_t tag = 0;
  };
  struct Pull {
    DataMessage message;
    Payload payload;
    /// Told whether anything came.
    std::function<void(bool)> done;
  };
  struct Peer {
    std::deque<Pull> unposted;
    int posted = 0;
    std::uint64_t posted_bytes = 0;
  };
  struct JobState {
    /// Ranks that have shown that the job is open there.
    std::set<int> present;
    std::map<std::uint64_t, WriteBack> write_backs;
    std::deque<std::pair<int, DataMessage>> offers;
    bool lacks_array = false;
  };

  void post(int to, const DataMessage& message);
  void fetch(const SharedBuffer& buffer);
  void ask(int from, Peer& peer);
  void handle(int from, const DataMessage& message);
  Payload answer(JobState& job, const DataMessage& message);
  bool collect(JobState& job, int from, const DataMessage& offer);
  [[nodiscard]] SharedSource array_of(JobState& job, const DataMessage& message) const;

  std::unique_ptr<Transport> transport_;
  const Store& store_;
  BufferCache& cache_;
  int rank_;
  std::map<JobId, JobState> jobs_;
  /// Those that this rank is pulling from.
  std::map<int, Peer> peers_;
  std::map<int, std::function<void(bool)>> posted_;
  std::uint64_t write_backs_ = 0;
};

}  // namespace rivno::detail
