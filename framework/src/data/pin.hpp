// A worker's hold on the data of the piece that it is at: the views in, and the output out.
#pragma once

#include "buffer_set.hpp"

namespace rivno::detail {

class Pin {
 public:
  Pin(const Work& work, JobTransfers& transfers) : work_(work), transfers_(transfers) {}
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  /// Output that was not flushed is lost, which happens only when the job has stopped.
  ~Pin() { unpin(); }

  /// Turns to the next piece. False if it has no buffer set, or one that does not cover it.
  bool turn_to(const Piece& piece);
  /// Demands the data. True once it is there.
  bool is_ready();
  /// Throws where it could not be had.
  std::span<const Binding> bind();

  /// The piece has been computed. Its output waits a little, to travel with the next pieces'.
  void note_output(double now);
  void flush();
  /// Flushes, and lets the buffers go.
  void release();

  [[nodiscard]] const BufferSet* buffer_set() const { return buffer_set_.get(); }

 private:
  struct Output {
    Buffer* buffer;
    Box<2> box;
  };

  void unpin();

  const Work& work_;
  JobTransfers& transfers_;
  std::shared_ptr<const BufferSet> buffer_set_;
  bool pinned_ = false;
  bool arrived_ = false;
  std::vector<Need> needs_;
  /// For each need; null where this rank holds it.
  std::vector<Buffer*> buffers_;
  std::vector<Binding> bindings_;
  std::vector<Output> outputs_;
  std::uint64_t output_bytes_ = 0;
  double output_since_ = 0;
};

}  // namespace rivno::detail
