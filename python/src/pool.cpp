#include "pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "map_work.hpp"
#include "topics.hpp"

namespace rivno::python {
namespace {

std::vector<int> workers_of_ranks(const detail::Placement& placement, int most) {
  std::vector<int> workers = placement.threads;
  for (int& count : workers) count = most > 0 ? std::min(count, most) : count;
  return workers;
}

// Each of these libraries follows OMP_NUM_THREADS too, where the user has set only that.
Command with_thread_limits(Command command, int threads) {
  const auto is_set = [&](std::string_view name) {
    return std::ranges::any_of(command.environment, [&](std::string_view variable) {
      return variable.starts_with(name) && variable.substr(name.size()).starts_with('=');
    });
  };
  if (is_set("OMP_NUM_THREADS")) return command;
  for (const char* library : {"OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR"}) {
    const std::string name = fmt::format("{}_NUM_THREADS", library);
    if (!is_set(name)) command.environment.push_back(fmt::format("{}={}", name, threads));
  }
  return command;
}

}  // namespace

Pool::Pool(std::shared_ptr<HeldEngine> engine, const PoolSettings& settings, Command command)
    : engine_(std::move(engine)),
      has_checkpoint_(!(*engine_)->options().checkpoint.empty()),
      workers_of_ranks_(workers_of_ranks((*engine_)->placement(), settings.keywords.threads)),
      workers_(with_thread_limits(
                   std::move(command),
                   std::max(1, (*engine_)->placement().cores / workers_of_ranks_[relay_.rank()])),
               workers_of_ranks_[relay_.rank()], settings.limits, relay_.ranks() > 1),
      calls_(workers_, relay_, workers_of_ranks_),
      thread_([this] { run_maps(); }) {
  relay_.listen([this](int from, detail::Reader& message) { handle(from, message); });
}

Pool::~Pool() {
  workers_.interrupt();
  note_closing();
  if (thread_.joinable()) thread_.join();
  relay_.leave();
}

int Pool::size() const { return std::reduce(workers_of_ranks_.begin(), workers_of_ranks_.end()); }

void Pool::start(const SharedBytes& setup) {
  relay_.broadcast(Topic::start, setup);
  workers_.start(setup);
}

std::shared_ptr<Blob> Pool::share(ByteView bytes) {
  BlobFile file = make_blob_file(bytes);
  const std::lock_guard lock(order_mutex_);
  const BlobId id = ++last_blob_;
  workers_.blobs.add(id, std::move(file));
  relay_.broadcast(Topic::blob, id, cereal::binary_data(bytes.data(), bytes.size()));
  return {new Blob{id, bytes.size()}, [weak = weak_from_this(), owner = getpid()](Blob* blob) {
            const std::unique_ptr<Blob> dropped(blob);
            const std::shared_ptr<Pool> pool = getpid() == owner ? weak.lock() : nullptr;
            if (!pool) return;
            pool->workers_.blobs.drop(blob->id);
            pool->relay_.broadcast(Topic::drop_blob, blob->id);
          }};
}

void Pool::submit(CallId id, SharedBytes function, SharedBytes arguments) {
  calls_.add({id, workers_.epoch(), std::move(function), std::move(arguments)});
}

std::shared_ptr<Map> Pool::map(MapSpec spec, MapInputs inputs) {
  const std::lock_guard lock(order_mutex_);
  spec.id = ++last_map_;
  spec.epoch = workers_.epoch();
  relay_.broadcast(Topic::map, spec);
  auto map = std::make_shared<Map>(std::move(spec));
  enqueue(map, std::move(inputs));
  return map;
}

void Pool::cancel_map(std::int64_t id) {
  if (relay_.rank() == 0) relay_.broadcast(Topic::cancel_map, id);
  const std::lock_guard lock(mutex_);
  for (const auto& [map, inputs] : maps_) {
    if (map->spec.id == id) map->cancel();
  }
}

void Pool::cancel_all() {
  calls_.cancel_all(false);
  std::unique_lock lock(mutex_);
  std::vector<std::int64_t> ids;
  ids.reserve(maps_.size());
  for (const auto& [map, inputs] : maps_) ids.push_back(map->spec.id);
  lock.unlock();
  for (const std::int64_t id : ids) cancel_map(id);
}

void Pool::interrupt() {
  relay_.broadcast(Topic::interrupt);
  calls_.cancel_all(true);
  workers_.interrupt();
}

void Pool::close(bool has_failed) {
  relay_.broadcast(Topic::close);
  relay_.awaits_replies = true;
  note_closing();
  thread_.join();
  std::unique_lock lock(mutex_);
  // The program may have finalised MPI itself, and then no answer comes.
  while (closed_ranks_ < relay_.ranks() && !detail::is_finalized())
    changed_.wait_for(lock, std::chrono::duration<double>(tick_seconds));
  lock.unlock();
  relay_.broadcast(Topic::all_closed);
  relay_.leave();
  if (has_failed && engine_.use_count() == 1) engine_->note_failure();
  engine_.reset();
}

bool Pool::is_closed() {
  const std::lock_guard lock(mutex_);
  return closed_ranks_ >= relay_.ranks();
}

void Pool::handle(int from, detail::Reader& message) {
  switch (read<Topic>(message)) {
    case Topic::start:
      return workers_.start(read<SharedBytes>(message));
    case Topic::blob: {
      const auto id = read<BlobId>(message);
      return workers_.blobs.add(id, make_blob_file(message.rest()));
    }
    case Topic::drop_blob:
      return workers_.blobs.drop(read<BlobId>(message));
    case Topic::map:
      return enqueue(std::make_shared<Map>(read<MapSpec>(message)), {});
    case Topic::cancel_map:
      return cancel_map(read<std::int64_t>(message));
    case Topic::interrupt:
      return workers_.interrupt();
    case Topic::close:
      return note_closing();
    case Topic::all_closed:
      return note_closed(relay_.ranks());
    case Topic::call:
      return calls_.add(read<Call>(message));
    case Topic::reply:
      return calls_.take_reply(from, message);
    case Topic::closed:
      return note_closed(1);
  }
}

void Pool::enqueue(std::shared_ptr<Map> map, MapInputs inputs) {
  const std::lock_guard lock(mutex_);
  maps_.emplace_back(std::move(map), std::move(inputs));
  changed_.notify_all();
}

void Pool::note_closing() {
  const std::lock_guard lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
}

void Pool::note_closed(int ranks) {
  const std::lock_guard lock(mutex_);
  closed_ranks_ += ranks;
  changed_.notify_all();
}

void Pool::run_maps() {
  for (std::unique_lock lock(mutex_);; lock.lock(), maps_.pop_front()) {
    changed_.wait(lock, [this] { return is_closing_ || !maps_.empty(); });
    if (maps_.empty()) break;
    const std::shared_ptr<Map> map = maps_.front().first;
    MapInputs inputs = std::move(maps_.front().second);
    lock.unlock();
    try {
      const std::lock_guard turn(engine_->turn);
      MapWork work(*map, std::move(inputs), workers_, relay_.rank());
      (*engine_)->execute(work, {.name = map->spec.name, .fingerprint = map->spec.fingerprint}, {});
      map->end(nullptr);
    } catch (...) {
      map->end(std::current_exception());
    }
    relay_.wake();
  }
  calls_.stop();
  workers_.close();
  relay_.rank() == 0 ? note_closed(1) : relay_.send(0, Topic::closed);
}

}  // namespace rivno::python
