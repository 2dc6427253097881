#include "job_runner.hpp"

#include <numeric>
#include <rivno/error.hpp>

#include "clock.hpp"
#include "data/parcel.hpp"
#include "first_hand.hpp"
#include "records.hpp"
#include "wire.hpp"

namespace rivno::detail {
namespace {

RowStream* stream_of(Work& work, int rank) { return rank == 0 ? work.row_stream() : nullptr; }

void learn(Experience& experience, Lesson lesson, const Work& work, const JobShape& shape,
           const std::vector<WorkerRecord>& workers) {
  constexpr double brief_seconds = 5e-3;
  constexpr int most_runs = 64;
  Experience own{{}, 0, true, std::min(experience.runs + 1, most_runs)};
  bool worked = false;
  for (int index = 0; index < shape.workers(); ++index) {
    double& worst = shape.posts[index].device == Post::cpu ? own.lesson.worst_item_seconds
                                                           : own.worst_gpu_item_seconds;
    worst = std::max(worst, workers[index].worst_item_seconds);
    own.brief_pieces &= workers[index].longest_slice_seconds < brief_seconds;
    worked |= workers[index].pieces > 0;
  }
  if (work.start == Start::shared_root) {
    experience = {std::move(lesson), own.worst_gpu_item_seconds, false, own.runs};
  } else if (work.start == Start::own_root && worked) {
    experience = std::move(own);
  }
}

}  // namespace

JobRunner::JobRunner(std::unique_ptr<Transport> transport, std::unique_ptr<Transport> for_data,
                     const Options& options, Placement placement, int rank, Observer* observer)
    : options_(options),
      placement_(std::move(placement)),
      seat_(options.balance == Balance::all ? std::vector<Address>(placement_.addresses.size())
                                            : placement_.addresses,
            rank),
      observer_(observer),
      timesheets_(placement_.threads[rank]),
      switchboard_(std::move(transport), seat_),
      board_(switchboard_.worker_bell()),
      data_(std::move(for_data), options, placement_.addresses, rank, switchboard_.worker_bell(),
            observer),
      staff_(switchboard_, board_, options, placement_, rank) {
  if (options.balance == Balance::all_topo && !placement_.links.empty()) {
    seat_.neighbours = Neighbourhood::along(placement_.links, rank);
  }
}

std::unique_ptr<OpenJob> JobRunner::open(JobId id, Work& work, JobOrder order,
                                         Experience& experience) {
  JobShape shape = shape_of(work, order);
  // A rank that computes nothing never has work, and passes none on.
  std::optional<Seat> among_able;
  if (shape.posts.front().worth > 0 && std::ranges::count(order.capacities, 0.0) > 0) {
    among_able.emplace(seat_).neighbours =
        Neighbourhood::among(able_ranks(order.capacities), shape.rank);
  }
  auto opened = std::make_unique<OpenJob>(
      id, work, std::move(order), std::move(shape), experience, switchboard_, timesheets_, seat_,
      std::move(among_able), work.has_needs ? std::make_unique<Freight>(data_) : nullptr);
  OpenJob& job = *opened;
  job.shop.freight = job.freight.get();
  job.shop.grain_rule = options_.grain.rule;
  Exchange::Setting& setting = job.exchange.setting;

  setting.deadline = job.order.deadline;
  setting.check_data = job.order.check_data;
  setting.data = job.order.data;
  job.shop.samplers = job.order.samplers;
  // A stream's rows are saved as they are consumed.
  if (job.order.log != nullptr && work.delivery() == nullptr) {
    job.desks = std::make_unique<Desks>(job.shape.workers());
    job.shop.desks = job.desks.get();
    setting.scribe = &job.scribe;
  }
  setting.freight = job.freight.get();
  setting.teach = [&job](Findings findings) {
    Lesson lesson{{}, findings.worst_item_seconds};
    if (job.shape.learns_layout && !job.shop.work.beacon.is_stopped()) {
      lesson.layout = improved_layout(job.experience.lesson.layout, std::move(findings.costs),
                                      job.order.capacities);
    }
    return lesson;
  };
  observe(job);
  return opened;
}

void JobRunner::observe(OpenJob& job) {
  const Work& work = job.shop.work;
  Exchange::Setting& setting = job.exchange.setting;
  // Only a job with GPUs has more workers than the rank has threads, and it runs alone.
  timesheets_.provide_for(job.shape.workers());
  if (job.order.timed_threads > 0 && board_.is_on_shift()) {
    job.order.timed_threads = placement_.threads[seat_.rank];
  }
  setting.record = [&job] { return record_of_rank(job); };
  setting.progress = job.order.progress;
  setting.account_so_far = [&job](double now) {
    TimeAccount sum;
    for (int index = 0; index < job.shape.workers(); ++index) {
      if (job.shape.posts[index].worth > 0) add_to(sum, job.shop.timesheets[index].peek(now));
    }
    return sum;
  };
  if (observer_ == nullptr || job.order.name.empty()) return;
  job.notes = std::make_unique<JobNotes>(*observer_, job.shape, job.order.name,
                                         work.sized && work.start != Start::own_root);
  setting.notes = job.shop.notes = job.notes.get();
}

void JobRunner::run_alone(OpenJob& job) {
  Work& work = job.shop.work;
  const Staff::Roles roles = staff_.roles(job.experience.brief_pieces && work.thread_safe);
  job.shop.pollers = roles.pollers;
  job.shop.polls_while_busy =
      job.shape.ranks > 1 || job.order.progress != nullptr || job.order.deadline;
  if (job.order.deadline || job.order.progress != nullptr) staff_.cover_long_pieces();
  job.exchange.setting.caller_bell =
      roles.caller_leads ? &switchboard_.worker_bell() : &switchboard_.attendant_bell();
  RowStream* const stream = stream_of(work, seat_.rank);
  if (roles.caller_leads) job.stream = stream;
  staff_.lead(roles, [&] { lead(job); }, job.exchange, stream);
}

// On worker 0's thread, as is everything that runs the operators of a task that is not thread-safe.
void JobRunner::lead(OpenJob& job) {
  const Board::Duty duty(board_);
  try {
    job.executors.resize(job.order.threads);
    if (job.order.threads > 0 && !job.order.refusal) {
      job.executors.front().lane = job.shop.work.open_cpu();
    }
    for (Gpu& gpu : job.order.gpus) {
      for (auto& lane : gpu.offer.lanes) job.executors.push_back({std::move(lane), &gpu});
    }
    job.executors.resize(job.shape.workers());
    seed(job);
    staff_.work(job.order.threads, job.shape.workers(),
                [&](int index) { worker(index, job.shop.polls(index)).run(); });
  } catch (...) {
    job.exchange.fail();
  }
  job.executors.clear();
}

void JobRunner::launch(OpenJob& job, std::function<void()> on_end) {
  job.shop.pollers = staff_.roles(false).pollers;
  job.exchange.setting.on_end = std::move(on_end);
  try {
    seed(job);
  } catch (...) {
    job.exchange.fail();
  }
}

void JobRunner::work_shift(const std::function<bool()>& pause) {
  if (staff_.is_serial()) return (paused_ ? *paused_ : paused_.emplace(worker(0, true))).run(pause);
  const int threads = placement_.threads[seat_.rank];
  const bool polls = staff_.roles(false).pollers == Pollers::all;
  staff_.work(threads, threads, [&](int index) { worker(index, polls).run(); });
}

JobResult JobRunner::take_result(OpenJob& job) {
  const Work& work = job.shop.work;
  const int rank = job.shape.rank;
  Ending ending = job.exchange.take_ending();
  if (ending.verdict.failure) throw Failure(std::move(*ending.verdict.failure));
  if (rank > 0) ending.lesson = decode_lesson(ending.verdict.result);
  learn(job.experience, std::move(ending.lesson), work, job.shape, job.workers);
  try {
    return {rank == 0 ? std::move(ending.result) : decode_result(ending.verdict.result, work),
            std::move(ending.records), std::move(job.workers)};
  } catch (...) {
    throw current_failure(rank);
  }
}

JobShape JobRunner::shape_of(const Work& work, const JobOrder& order) const {
  const std::vector<int>& threads = placement_.threads;
  JobShape shape;
  shape.supply = {order.plan.balance, work.start == Start::streamed_root};
  shape.rank = seat_.rank;
  shape.ranks = static_cast<int>(threads.size());
  shape.posts.resize(order.threads);
  for (const Gpu& gpu : order.gpus) {
    const std::size_t lanes = gpu.offer.lanes.size();
    shape.posts.insert(shape.posts.end(), lanes, {gpu.number, gpu.offer.worth / double(lanes)});
  }
  if (shape.posts.empty()) shape.posts.push_back({Post::cpu, 0});
  shape.all_workers = work.thread_safe ? std::reduce(threads.begin(), threads.end()) : shape.ranks;
  shape.all_worth = std::reduce(order.capacities.begin(), order.capacities.end());
  shape.has_gpus = order.backend == Backend::cuda || order.backend == Backend::hybrid;
  Speed own{0, 0, !order.gpus.empty()};
  for (const Post post : shape.posts) own.worth += post.worth;
  if (own.has_gpu) {
    shape.supply.breadth =
        thief_breadth(own, shape.all_worth, int(able_ranks(order.capacities).size()));
  }
  // Seconds on a GPU say nothing of what the same items would cost elsewhere.
  shape.learns_layout = order.shares_experience && shape.ranks > 1 && !shape.has_gpus &&
                        allows_layout(work, order.plan);
  return shape;
}

void JobRunner::seed(OpenJob& job) {
  const JobOrder& order = job.order;
  if (order.refusal) throw Error(*order.refusal);
  Workshop& shop = job.shop;
  Work& work = shop.work;
  const JobShape& shape = shop.shape;
  Piece root = work.root();
  std::uint64_t items = work.sized ? root.size : 0;
  root.leaf = work.sized && items == 0;
  if (work.sized && !work.housekeeping && options_.grain.rule == Grain::Rule::fixed) {
    work.leaf_size = options_.grain.items;
  } else if (work.sized && work.mode == MergeMode::reproducible) {
    work.leaf_size = reproducible_leaf_size(items, work.large_result);
  }
  std::vector<Piece> remains;
  if (order.log != nullptr) remains = order.log->remains(shape.has_gpus);
  RowStream* const stream = stream_of(work, shape.rank);
  if (stream != nullptr) remains = stream->missing_pieces();
  if ((!remains.empty() && work.sized) || stream != nullptr) {
    items = 0;
    for (const Piece& piece : remains) items += piece.size;
  }
  const bool own_root = work.start == Start::own_root;
  if (items > 0) {
    shop.items_a_thread = static_cast<double>(items) / (own_root ? order.threads : shape.all_worth);
  }
  if (order.progress != nullptr) {
    order.progress->begin(order.name, own_root ? 0 : items, now_seconds());
  }

  Layout layout;
  if (shape.learns_layout) layout = shop.experience.lesson.layout;
  if (shape.has_gpus && allows_layout(work, order.plan)) {
    layout = layout_by_capacity(order.capacities);
  }
  if (work.start == Start::shared_root) work.stamp_value(items);
  if (work.has_needs && !work.housekeeping) {
    job.freight->stamp_arrays(work, root);
    if (shop.experience.runs == 0) refuse_overlapping_pieces(work, root);
  }
  // Ranks that differed here would lose or repeat items.
  if (!layout.empty()) work.stamp(std::as_bytes(std::span(layout)));

  Hand hand;
  if (work.start == Start::streamed_root) {
    hand = own_hand(std::move(remains), shape.rank, shape.ranks);
    std::swap(hand.work, hand.reserve);
  } else if (remains.empty()) {
    hand = first_hand(work, std::move(root), order.plan, layout, order.capacities, shape.rank,
                      shape.ranks);
  } else {
    hand = resumed_hand(work, std::move(remains), order.plan, order.capacities, shape.rank);
  }
  shop.pool.seed(hand);
  // The keeper may fail the job as soon as it knows of it, and it must not end before it starts.
  const std::shared_ptr<Door> door = order.log != nullptr ? job.exchange.door() : nullptr;
  const std::unique_ptr<Door, void (*)(Door*)> inside(door && door->enter() ? door.get() : nullptr,
                                                      [](Door* own) { own->leave(); });
  if (order.log != nullptr) order.log->enlist(job);
  // Taken first, since a job that has started may end and go at any moment.
  Notice notice{job.exchange.id(), shape.workers(), job.exchange.door(), &job};
  job.exchange.start(std::move(hand.done), stream);
  board_.pin(std::move(notice));
}

}  // namespace rivno::detail
