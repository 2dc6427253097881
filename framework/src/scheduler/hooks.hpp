// How checkpoints, profiling, checks and data reach the scheduler, which includes none of them.
#pragma once

#include <memory>
#include <rivno/detail/work.hpp>

#include "balancer/partition/owner_computes.hpp"
#include "balancer/pool/data_slicer.hpp"
#include "balancer/protocol/job_protocol.hpp"

namespace rivno::detail {

struct Job;

/// What a job's initial partition is made from.
struct InitialWork {
  Piece root;
  /// Where there are any, they take the root's place.
  std::vector<Piece> resumed{};
  /// Where it is set, pieces start on the ranks that hold their data.
  FindHoldings holdings{};
};

struct Deadline {
  double seconds = 0;
  /// It is the program's and not the run's own, so a resumed program goes on with the run.
  bool of_program = false;
};

/// What a worker has just computed.
struct SliceEvent {
  double began = 0;
  double seconds = 0;
  /// Or steps, where pieces have no size.
  std::uint64_t items = 0;
  // Of its first piece, where pieces have a size.
  SplitPath path{};
  std::uint64_t first_items = 0;
  bool divisible = false;
};

/// One worker's way to the data of its pieces.
class WorkerData : public WorkerBuffers {
 public:
  /// The views for the piece that is ready. Throws where its data could not be had.
  virtual std::span<const Binding> bind() = 0;
  /// That piece has been computed.
  virtual void note_output(double now) = 0;
  /// Takes the results if any output is on its way, so that the job cannot end before it is home.
  virtual void withhold(std::vector<PartialResult>& partials) = 0;
};

/// It outlasts its job. What `before_start`, `on_receive`, `on_poll` or a worker's hook throws
/// fails the job.
class JobHook {
 public:
  virtual ~JobHook() = default;

  /// On the thread that opens the job.
  virtual void before_start(Job& /*job*/, InitialWork& /*initial*/) {}
  /// On any thread.
  virtual void on_receive(const Message& /*message*/) {}

  // On a worker.
  /// Null unless this hook provides the data.
  virtual std::unique_ptr<WorkerData> open_data() { return nullptr; }
  /// Round each piece or walk on a CPU. The second is called even where the first, or the piece,
  /// throws.
  virtual void before_piece(int /*worker*/, const Piece& /*piece*/, bool /*is_walk*/,
                            double /*now*/) {}
  virtual void after_piece() {}
  /// Asked before each piece on a CPU. With true, `on_sample` is shown its result.
  virtual bool wants_sample() { return false; }
  virtual void on_sample(const Piece& /*piece*/, const Opaque& /*result*/, double /*seconds*/) {}
  virtual void on_slice(int /*worker*/, const SliceEvent& /*slice*/) {}
  virtual void on_steal(int /*worker*/, int /*victim*/) {}
  virtual void on_data_wait(int /*worker*/, double /*began*/, double /*ended*/) {}

  // Under the progress engine's lock.
  /// From now on the job gets its messages. It may have failed already.
  virtual void on_connect() {}
  /// True if anything came. `is_oldest` is among the rank's open jobs.
  virtual bool on_poll(JobProtocol& /*protocol*/, double /*now*/, bool /*is_oldest*/) {
    return false;
  }
  /// Data is on its way, and moves only as fast as the rank polls.
  [[nodiscard]] virtual bool is_transferring() const { return false; }
  virtual void on_send(Message& /*message*/) {}
  /// After any event in the protocol.
  virtual void on_change(JobProtocol& /*protocol*/) {}
  /// On rank 0, at the deadline and until it gives false: the job must go on for now.
  virtual bool delays_time_limit(const Deadline& /*deadline*/) { return false; }
  /// On rank 0: it has the whole result, and has not told the others. What this throws fails the
  /// job.
  virtual void before_success() {}
  /// The workers have left, and this is the rank's record.
  virtual void on_close(RankRecord& /*record*/) {}
  virtual void on_end() {}
};

}  // namespace rivno::detail
