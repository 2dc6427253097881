#include "judge.hpp"

#include <array>

namespace soak {
namespace {

bool says(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// A failure's text may differ between launches, and a checkpoint would refuse that in a value from
// `from_root`. The empty one only makes sure that rank 0 has sent, or that all ranks end.
std::string text_of_rank_0(rivno::Runtime& runtime, const std::string& own) {
  runtime.wait();
  std::array<char, 1024> text{};
  own.copy(text.data(), text.size() - 1);
  for (int rank = 1; runtime.is_root() && rank < runtime.ranks(); ++rank)
    MPI_Send(text.data(), text.size(), MPI_CHAR, rank, 0, MPI_COMM_WORLD);
  runtime.from_root([] {});
  if (!runtime.is_root())
    MPI_Recv(text.data(), text.size(), MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return text.data();
}

}  // namespace

std::string judge(rivno::Runtime& runtime, const Call& call, const Trial& trial, Random random,
                  std::optional<int> leaver) {
  std::string failure;
  trial.arrive();
  try {
    if (!call.make(runtime, trial, random)) return "the result is wrong";
    if (leaver || (trial.must_fail() && call.visits_every_item)) return "nothing was thrown";
  } catch (const rivno::Error& error) {
    failure = error.what();
    const bool due = (trial.may_fail() && says(failure, Trial::planted)) ||
                     (trial.fault == Fault::value_is_lost && says(failure, "memory ran out")) ||
                     (leaver && says(failure, "rank " + std::to_string(*leaver) + " destroyed"));
    if (!due) return failure;
  }
  // Not after every success, or no run would follow straight on another.
  if (leaver || !trial.may_fail()) return "";
  const std::string on_root = text_of_rank_0(runtime, failure);
  return failure == on_root ? "" : "it threw '" + failure + "', and rank 0 '" + on_root + "'";
}

std::string describe(int run, const Call& call, const Trial& trial, const rivno::Options& options) {
  return "run " + std::to_string(run) + " on rank " + std::to_string(trial.rank) + " (" +
         call.name + ", " + trial.text() + ", " + describe(options) + ")";
}

}  // namespace soak
