#include "death_records.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "balancer/core/random.hpp"
#include "base/posix_file.hpp"
#include "files/run_protocol.hpp"
#include "mpi/broadcast.hpp"
#include "scheduler/crash_report.hpp"

namespace rivno::detail {

/// A rank's file has one of these for each worker.
struct alignas(128) RunningNotes {
  /// Its `call` is 0 between pieces.
  DeathRecords::Running piece;
  /// Its `signal` is 0 unless the piece has crashed.
  Crash crash;
  // These two are the whole rank's, and only the first worker's notes have them.
  double alive_at = 0;
  /// Of a crash outside any piece, as on one of an item's OpenMP threads.
  int other_signal = 0;
};

namespace {

namespace fs = std::filesystem;

constexpr std::string_view running_items_file = "items-running";

constinit thread_local RunningNotes* notes_of_thread = nullptr;
std::atomic<RunningNotes*> notes_of_rank = nullptr;

void note_crash(const Crash& crash) {
  if (notes_of_thread != nullptr) {
    notes_of_thread->crash = crash;
  } else if (RunningNotes* const notes = notes_of_rank) {
    notes->other_signal = crash.signal;
  }
}

std::vector<fs::path> files_named(const fs::path& folder, const std::string& start) {
  std::vector<fs::path> paths;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.filename().string().starts_with(start)) paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

void append_deaths(const fs::path& path, std::span<const Death> deaths) {
  if (deaths.empty()) return;
  std::ofstream file(path, std::ios::app);
  // A line starts with its line break, so one that was cut short cannot spoil the next.
  for (const Death& death : deaths) {
    file << fmt::format("\n{} {} {} {} {} {} {};", int(death.kind), death.call, death.span.begin,
                        death.span.end, death.signal, death.seconds, death.name);
  }
  if (!file.flush()) std::cerr << fmt::format("rivno: warning: cannot write '{}'\n", path.string());
}

void read_deaths(const fs::path& path, std::vector<Death>& deaths) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    Death death;
    int kind = 0;
    std::istringstream words(line);
    words >> kind >> death.call >> death.span.begin >> death.span.end >> death.signal >>
        death.seconds >> std::ws;
    if (!std::getline(words, death.name, ';') || words.eof() || death.span.size() == 0) continue;
    death.kind = Death::Kind(kind);
    deaths.push_back(std::move(death));
  }
}

void read_running(const fs::path& path, std::vector<Death>& deaths) {
  std::ifstream file(path, std::ios::binary);
  std::optional<RunningNotes> first;
  for (RunningNotes notes; file.read(reinterpret_cast<char*>(&notes), sizeof notes);) {
    if (!first) first = notes;
    const auto& [call, span, has_rows, allows_trial, began] = notes.piece;
    const Crash& crash = notes.crash;
    if (call == 0) continue;
    const double seconds = std::max(0.0, first->alive_at - began);
    if (crash.signal != 0) {
      deaths.push_back({Death::Kind::crash, call,
                        has_rows && crash.items.size() > 0 ? crash.items : span, crash.signal,
                        seconds, crash.place.text()});
    } else if (allows_trial) {
      deaths.push_back({Death::Kind::silent, call, span, first->other_signal, seconds});
    }
  }
}

/// What one start's notes add to the verdicts so far. The supervisor takes each line for progress,
/// so none may repeat what is known.
std::vector<Death> news_in(const std::vector<Death>& last, std::span<const Verdict> known) {
  const bool has_crash = std::ranges::count(last, Death::Kind::crash, &Death::kind) > 0;
  std::vector<Death> news;
  for (const Death& death : last) {
    const auto overlaps = [&](const Death& other) {
      return other.call == death.call && other.span.begin < death.span.end &&
             death.span.begin < other.span.end;
    };
    std::uint64_t judged = 0;
    for (const Verdict& verdict : verdicts_within(known, death.call, death.span)) {
      judged += Interval{std::max(verdict.death.span.begin, death.span.begin),
                         std::min(verdict.death.span.end, death.span.end)}
                    .size();
    }
    // A crash clears the others. Several workers may crash in one span, which is still one death.
    const bool counts = death.kind == Death::Kind::crash ? std::ranges::none_of(news, overlaps)
                                                         : !has_crash && judged < death.span.size();
    if (counts) news.push_back(death);
  }
  return news;
}

std::vector<Verdict> judge_earlier_starts(const fs::path& folder, const std::string& group) {
  std::vector<Death> deaths;
  for (const fs::path& path : files_named(folder, fmt::format("{}-{}-", item_deaths_file, group)))
    read_deaths(path, deaths);
  std::vector<Death> last;
  for (const fs::path& path :
       files_named(folder, fmt::format("{}-{}-", running_items_file, group))) {
    read_running(path, last);
    fs::remove(path);
  }
  const std::vector<Death> news = news_in(last, verdicts_on(deaths));
  append_deaths(folder / fmt::format("{}-{}-0", item_deaths_file, group), news);
  deaths.insert(deaths.end(), news.begin(), news.end());
  return verdicts_on(deaths);
}

std::shared_ptr<RunningNotes> map_notes(const fs::path& path, int workers) {
  const std::size_t bytes = workers * sizeof(RunningNotes);
  // A rank of an earlier start may still have the old file.
  fs::remove(path);
  // With holes in the file, a full disk would turn a note into SIGBUS.
  PosixFile(path, O_WRONLY | O_CREAT).write(0, Bytes(bytes));
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  const int error = errno;
  close(descriptor);
  if (memory == MAP_FAILED) throw std::system_error(error, std::generic_category());
  return {static_cast<RunningNotes*>(memory), [bytes](void* start) { munmap(start, bytes); }};
}

}  // namespace

std::unique_ptr<DeathRecords> DeathRecords::open(const Communicator& comm, int workers) {
  static std::atomic<int> runtimes = 0;
  std::string folder;
  std::string group;
  std::vector<Verdict> verdicts;
  const auto look = [&] {
    const char* const variable = std::getenv(run_variable::state);
    if (variable == nullptr || *variable == '\0') return;
    group = fmt::format("{}.{}", rank_in_world(), runtimes++);
    try {
      folder = fs::absolute(variable);
      verdicts = judge_earlier_starts(folder, group);
    } catch (const fs::filesystem_error& error) {
      throw Error(fmt::format("cannot use the folder '{}' that RIVNO_RUN_STATE names: {}", variable,
                              error.code().message()));
    }
  };
  make_and_broadcast(comm, look, folder, group, verdicts);
  if (folder.empty()) return nullptr;
  return std::make_unique<DeathRecords>(folder, group, std::move(verdicts), comm.rank(), workers);
}

DeathRecords::DeathRecords(fs::path folder, std::string group, std::vector<Verdict> verdicts,
                           int rank, int workers)
    : folder_(std::move(folder)),
      group_(std::move(group)),
      verdicts_(std::move(verdicts)),
      rank_(rank),
      workers_(workers) {
  try {
    notes_ = map_notes(path_of(running_items_file), workers);
  } catch (const std::system_error& error) {
    std::cerr << fmt::format(
        "rivno: warning: an item that kills rank {} will not be found, since '{}' cannot be mapped "
        "into memory: {}\n",
        rank, path_of(running_items_file).string(), error.code().message());
    return;
  }
  notes_of_rank = notes_.get();
  observe_crashes(note_crash);
}

DeathRecords::~DeathRecords() {
  RunningNotes* own = notes_.get();
  notes_of_rank.compare_exchange_strong(own, nullptr);
  std::error_code ignored;
  fs::remove(path_of(running_items_file), ignored);
}

fs::path DeathRecords::path_of(std::string_view kind) const {
  return folder_ / fmt::format("{}-{}-{}", kind, group_, rank_);
}

// With its type in the name, a run is not blamed for another's deaths in a program that takes a new
// path.
std::uint64_t DeathRecords::name_call(const char* type_name) {
  return (scramble(++calls_) ^ std::hash<std::string_view>{}(type_name)) | 1;
}

void DeathRecords::note_begin(int worker, const Running& piece) const {
  if (!notes_ || worker >= workers_) return;
  RunningNotes& notes = notes_.get()[worker];
  notes.crash.signal = 0;
  Running unfinished = piece;
  unfinished.call = 0;
  notes.piece = unfinished;
  // The rank may be killed between any two stores.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  notes.piece.call = piece.call;
  notes_of_thread = &notes;
}

void DeathRecords::note_end() {
  if (RunningNotes* const notes = std::exchange(notes_of_thread, nullptr)) notes->piece.call = 0;
}

void DeathRecords::note_alive(double now) const {
  if (notes_) notes_->alive_at = now;
}

void DeathRecords::add(const Death& death) {
  const std::lock_guard lock(mutex_);
  append_deaths(path_of(item_deaths_file), {&death, 1});
}

}  // namespace rivno::detail
