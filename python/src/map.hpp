// One call of `Executor.map`: what is to be computed, and on rank 0 its results as they come.
#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <rivno/interval.hpp>
#include <string>

#include "workers.hpp"

namespace rivno::python {

/// What every rank knows of a map.
struct MapSpec {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(id, epoch, name, count, function, fingerprint);
  }

  std::int64_t id = 0;
  Epoch epoch = 0;
  std::string name;
  std::int64_t count = 0;
  /// With the inputs that need no chunks.
  SharedBytes function;
  std::string fingerprint;
};

/// The pickled inputs of the items from `first` up to the next chunk.
struct Chunk {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(first, bytes);
  }

  std::int64_t first = 0;
  SharedBytes bytes;
};

/// What only rank 0 has.
struct MapInputs {
  std::vector<Chunk> chunks;
  /// Under a checkpoint, eight bytes for each item that is in a chunk.
  SharedBytes digests;
  Blobs blobs;
};

/// The results of consecutive items, in one pickle, or the failure of one. Checkpoints hold these.
struct Segment {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(items, outcome);
  }

  Interval items;
  Outcome outcome;
  /// `Map::deliver` has had it.
  bool is_delivered = false;
};

/// Safe for all threads.
class Map {
 public:
  explicit Map(MapSpec its_spec) : spec(std::move(its_spec)) {}

  void deliver(Segment segment);
  /// No more will come.
  void end(std::exception_ptr failure);
  /// The next segments in order, or none after that many seconds. It throws if the run failed.
  std::vector<Segment> take(double seconds);

  /// The items that have not started are left out.
  void cancel() { is_cancelled_ = true; }
  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }

  const MapSpec spec;

 private:
  std::atomic<bool> is_cancelled_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::int64_t, Segment> arrived_;
  std::int64_t next_item_ = 0;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace rivno::python
