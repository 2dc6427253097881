#include "root_values.hpp"

#include "base/hash.hpp"
#include "files/fence.hpp"
#include "mpi/communicator.hpp"
#include "work/work_serializer.hpp"

namespace rivno::detail {
namespace {

constexpr std::uint64_t most_bytes_of_root_value = 1 << 20;
// A program may pass a large file on in small parts.
constexpr std::uint64_t most_bytes_between_runs = 16 << 20;

std::uint64_t hash_of_value_type(const Work& work) {
  return hash_bytes(std::as_bytes(std::span(std::string_view(typeid(work).name()))));
}

}  // namespace

RootValues::RootValues(Journal& journal) : journal_(journal) {
  if (const auto fence = Fence::of_process()) {
    job_ = {fence->job, number_in_variable("SLURM_JOB_ID"),
            number_in_variable("SLURM_RESTART_COUNT"), std::uint64_t(ranks_in_world())};
  }
}

bool RootValues::Job::continues(const Job& earlier) const {
  return id == earlier.id ||
         (slurm_job != 0 && slurm_job == earlier.slurm_job && requeues > earlier.requeues);
}

bool RootValues::may_have_next() const { return job_ && journal_.may_have(journal_.next_run()); }

RootValues::Values RootValues::read_saved() {
  const SavedRun* const run = journal_.saved(journal_.next_run());
  if (run == nullptr) return {};
  const Identity identity = decode_identity(journal_.read(run->identity));
  Reader reader(identity.kept_root_values);
  if (reader.bytes_left() == 0) return {};
  const auto earlier = read_value<Job>(reader);
  if (!job_->continues(earlier)) return {};
  has_other_ranks_ = earlier.ranks != job_->ranks;
  Values values;
  while (reader.bytes_left() > 0) {
    Values::key_type key;
    reader(key.first, key.second);
    values[key] = read_bytes(reader);
  }
  return values;
}

Bytes RootValues::saved(const Work& work, const Opaque& fresh) {
  if (!journal_.is_on_this_rank()) return {};
  if (!saved_) saved_ = read_saved();
  const auto found = saved_->find({calls_, hash_of_value_type(work)});
  if (found == saved_->end()) return {};
  // Its length follows the number of ranks, so it is no seed, and the old one would be wrong.
  if (has_other_ranks_ && WorkSerializer(work).pack(fresh, true).size() != found->second.size())
    return {};
  return found->second;
}

void RootValues::note(const Work& work, const Opaque& value) {
  if (!journal_.is_on_this_rank()) return;
  const auto write = [&](Writer& writer) { work.save_result(writer, value); };
  journal_.note_root_value(digest_of_contents(write).hash);
  const std::uint64_t call = calls_++;
  if (!job_) return;

  std::uint64_t bytes = 0;
  Writer counter(bytes);
  write(counter);
  if (bytes == 0 || bytes >= most_bytes_of_root_value ||
      noted_.size() + bytes > most_bytes_between_runs)
    return;
  Writer writer(noted_);
  if (noted_.empty()) writer(*job_);
  writer(call, hash_of_value_type(work));
  write_block(writer, WorkSerializer(work).pack(value, true));
}

Bytes RootValues::take() {
  calls_ = 0;
  saved_.reset();
  return std::exchange(noted_, {});
}

}  // namespace rivno::detail
