#include "attempt.hpp"

#include "mpi/failure.hpp"

namespace rivno::detail {

Attempt attempt_item(const RowStream& stream, Executor& plain, const Piece& piece,
                     std::int64_t item, int rank) {
  const Piece one = stream.part_of(piece, {item, item + 1});
  RowMeter meter{UINT64_MAX, 0, {}};
  plain.row_meter = &meter;
  std::vector<Opaque> results;
  try {
    plain.compute({&one, 1}, results);
  } catch (...) {
    return {.ending = Attempt::Ending::threw, .error = current_failure(rank).text};
  }
  const bool threw = stream.has_failed_row(results.front());
  return {threw ? Attempt::Ending::threw : Attempt::Ending::done, std::move(results.front()),
          meter.last_row_bytes};
}

}  // namespace rivno::detail
