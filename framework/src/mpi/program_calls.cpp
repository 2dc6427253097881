#include "program_calls.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <new>
#include <numeric>
#include <vector>

#include "base/clock.hpp"
#include "communicator.hpp"

namespace rivno::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// One of the program's communicators, on which it is kept as an attribute.
struct CommunicatorInfo {
  /// Their ranks in MPI_COMM_WORLD. Empty unless all of them, and all their peers, are in it.
  std::vector<int> ranks;
  /// MPI allows one thread at a time in a communicator's collectives.
  std::array<std::atomic<std::int64_t>, CollectiveCounts().size()> collectives{};

  void add_to(CollectiveCounts& counts) const {
    for (std::size_t kind = 0; kind < counts.size(); ++kind) counts[kind] += collectives[kind];
  }
};

struct Communicators {
  std::mutex mutex;
  int key = MPI_KEYVAL_INVALID;
  std::list<CommunicatorInfo> live;
  /// For each rank, the collectives on communicators that have been freed.
  std::vector<CollectiveCounts> freed_collectives;
};

// Never destroyed, since a static object may free a communicator.
Communicators& communicators() {
  static auto* const instance = new Communicators;
  return *instance;
}

/// A request whose place another has taken is unknown. Other threads only clear `request`.
struct KnownRequest {
  std::atomic<MPI_Request> request{};
  Awaited peer = awaits_no_rank;
};

struct CallingThread {
  bool is_watched = false;
  bool is_in_call = false;
  // The last communicator that it looked up, which holds while no other has been freed.
  MPI_Comm comm{};
  CommunicatorInfo* info = nullptr;
  std::uint64_t frees = 0;
};

std::atomic<bool> is_watching_calls = false;
std::atomic<bool> sends_unawaited = false;
std::atomic<bool> has_outside_peers = false;
std::atomic<int> open_files = 0;
std::atomic<std::uint64_t> communicator_frees = 0;
std::atomic<std::uint64_t> packed_wait = std::uint32_t(awaits_no_rank);
std::atomic<const char*> wait_name = "";
constinit std::array<KnownRequest, 1024> known_requests;
constinit thread_local CallingThread calling_thread;

// For the watched thread alone. Never destroyed, since a static object may call MPI.
const std::function<void()>* polling_step = nullptr;
double last_polling_step = 0;

KnownRequest& slot_of_request(MPI_Request request) {
  return known_requests[std::hash<MPI_Request>{}(request) * 0x9e3779b97f4a7c15 >> 54];
}

std::vector<int> ranks_in_world_of(MPI_Comm comm) {
  int is_inter = 0;
  MPI_Comm_test_inter(comm, &is_inter);
  if (is_inter != 0) return {};
  int size = 0;
  MPI_Comm_size(comm, &size);
  std::vector<int> own(size);
  std::iota(own.begin(), own.end(), 0);
  std::vector<int> ranks(size);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_translate_ranks(group, size, own.data(), world, ranks.data());
  MPI_Group_free(&group);
  MPI_Group_free(&world);
  return std::ranges::count(ranks, MPI_UNDEFINED) == 0 ? ranks : std::vector<int>{};
}

int forget_communicator(MPI_Comm /*comm*/, int /*key*/, void* attribute, void* /*state*/) {
  const auto* const info = static_cast<const CommunicatorInfo*>(attribute);
  Communicators& all = communicators();
  const std::lock_guard lock(all.mutex);
  ++communicator_frees;
  for (const int rank : info->ranks) info->add_to(all.freed_collectives[rank]);
  all.live.remove_if([&](const CommunicatorInfo& other) { return &other == info; });
  return MPI_SUCCESS;
}

// Null for a communicator that is not valid.
CommunicatorInfo* look_up_communicator(MPI_Comm comm) try {
  if (comm == MPI_COMM_NULL) return nullptr;
  Communicators& all = communicators();
  CommunicatorInfo* info = nullptr;
  const auto has_answer = [&] {
    int is_known = 0;
    return MPI_Comm_get_attr(comm, all.key, static_cast<void*>(&info), &is_known) != MPI_SUCCESS ||
           is_known != 0;
  };
  if (has_answer()) return info;
  // Two threads that both set the attribute would free each other's. MPI calls
  // `forget_communicator` under a lock of its own, so this cannot be that function's mutex.
  static std::mutex setting;
  const std::lock_guard set_lock(setting);
  if (has_answer()) return info;
  std::vector<int> ranks = ranks_in_world_of(comm);
  if (ranks.empty()) has_outside_peers = true;
  {
    const std::lock_guard lock(all.mutex);
    info = &all.live.emplace_back();
    info->ranks = std::move(ranks);
  }
  MPI_Comm_set_attr(comm, all.key, info);
  return info;
} catch (const std::bad_alloc&) {
  // The counts would be wrong from here on.
  is_watching_calls = false;
  return nullptr;
}

CommunicatorInfo* info_of(MPI_Comm comm) {
  CallingThread& thread = calling_thread;
  const std::uint64_t frees = communicator_frees.load(relaxed);
  if (thread.info == nullptr || thread.comm != comm || thread.frees != frees) {
    thread.info = look_up_communicator(comm);
    thread.comm = comm;
    thread.frees = frees;
  }
  return thread.info;
}

Awaited awaited_peer(MPI_Comm comm, int peer) {
  const CommunicatorInfo* const info = info_of(comm);
  if (info == nullptr) return awaits_no_rank;
  const std::vector<int>& ranks = info->ranks;
  if (peer == MPI_ANY_SOURCE && !ranks.empty()) return awaits_any_sender;
  return peer >= 0 && peer < std::ssize(ranks) ? ranks[peer] : awaits_no_rank;
}

}  // namespace

void begin_watching_calls(std::function<void()> while_waiting) {
  if (while_waiting) polling_step = new std::function(std::move(while_waiting));
  Communicators& all = communicators();
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget_communicator, &all.key, nullptr);
  all.freed_collectives.resize(ranks_in_world());
  calling_thread.is_watched = true;
  is_watching_calls = true;
}

void end_watching_calls() {
  is_watching_calls = false;
  MPI_Comm_free_keyval(&communicators().key);
}

ProgramWait current_wait() {
  const std::uint64_t packed = packed_wait;
  return {std::uint32_t(packed >> 32), Awaited(std::uint32_t(packed))};
}

const char* name_of_current_wait() { return wait_name; }

CollectiveCounts collectives_with(int world_rank) {
  if (!is_watching_calls) return {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX};
  Communicators& all = communicators();
  const std::lock_guard lock(all.mutex);
  CollectiveCounts counts = all.freed_collectives[world_rank];
  for (const CommunicatorInfo& info : all.live) {
    const bool is_used =
        std::ranges::any_of(info.collectives, [](const auto& count) { return count > 0; });
    if (is_used && std::ranges::count(info.ranks, world_rank) > 0) info.add_to(counts);
  }
  return counts;
}

void note_unawaited_sends() { sends_unawaited = true; }
bool has_unawaited_sends() { return sends_unawaited; }

void count_open_files(int more) { open_files += more; }
bool has_open_files() { return open_files > 0; }

void forget_requests(int count, const MPI_Request* requests) {
  for (int i = 0; i < count && requests != nullptr; ++i) {
    std::atomic<MPI_Request>& known = slot_of_request(requests[i]).request;
    if (known.load(relaxed) == requests[i]) known.store({}, relaxed);
  }
}

ProgramCall::ProgramCall(const char* name)
    : name_(name),
      is_counted_(name != nullptr && is_watching_calls && !calling_thread.is_in_call),
      is_watched_(is_counted_ && calling_thread.is_watched) {
  if (is_counted_) calling_thread.is_in_call = true;
}

ProgramCall::~ProgramCall() {
  wait_for(awaits_no_rank);
  if (is_counted_) calling_thread.is_in_call = false;
}

void ProgramCall::wait_for(Awaited awaited) const {
  if (!is_watched_) return;
  const std::uint64_t number = (packed_wait.load(relaxed) >> 32) + 1;
  wait_name.store(name_, relaxed);
  packed_wait.store(number << 32 | std::uint32_t(awaited), std::memory_order_release);
}

void ProgramCall::enter_collective(MPI_Comm comm, Collective kind) const {
  CommunicatorInfo* const info = is_counted_ ? info_of(comm) : nullptr;
  if (info == nullptr) return;
  std::atomic<std::int64_t>& count = info->collectives[static_cast<std::size_t>(kind)];
  count.store(count.load(relaxed) + 1, relaxed);
  if (!info->ranks.empty()) wait_for(awaits_collective(kind));
}

void ProgramCall::wait_for_peer(MPI_Comm comm, int peer) const {
  if (is_watched_) wait_for(awaited_peer(comm, peer));
}

bool ProgramCall::wait_for_request(MPI_Request request) const {
  const KnownRequest& known = slot_of_request(request);
  if (!is_watched_ || known.request.load(relaxed) != request) return false;
  wait_for(known.peer);
  return true;
}

void ProgramCall::wait_for_unknown_ranks() const {
  wait_for(has_open_files() || has_outside_peers ? awaits_no_rank : awaits_unknown_ranks);
}

bool ProgramCall::polls() const { return is_watched_ && polling_step != nullptr; }

void ProgramCall::pause_polling() const {
  constexpr double interval_seconds = 0.05;
  if (!polls() || now_seconds() - last_polling_step < interval_seconds) return;
  last_polling_step = now_seconds();
  (*polling_step)();
}

void ProgramCall::note_request(MPI_Request request, MPI_Comm comm, int peer) const {
  if (!is_watched_) return;
  KnownRequest& known = slot_of_request(request);
  known.peer = awaited_peer(comm, peer);
  known.request.store(request, relaxed);
}

}  // namespace rivno::detail
