#include "logged_work.hpp"

#include <algorithm>

#include "harness.hpp"

namespace rivno::detail {
namespace {

struct Labelled {
  Opaque value;
  SplitPath path{};
  std::uint64_t items = 0;
  /// False where a GPU gave several pieces one result, or a stop left a gap.
  bool is_own = true;
};

// The root's result is noted at the end, where it is whole in any case.
void note_result(const Work& work, ResultLog& log, const Labelled& made,
                 const std::function<std::string()>& name = {}) {
  if (!made.is_own || made.path.depth() == 0) return;
  log.add({made.path, made.items}, [&] { return tree_of_result(work, made.value); }, name);
}

}  // namespace

class LoggedWork::LoggedExecutor final : public Executor {
 public:
  LoggedExecutor(const LoggedWork& work, std::unique_ptr<Executor> inner)
      : work_(work), inner_(std::move(inner)) {}

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    work_.share_leaf_size();
    inner_->attach(context().rank(), context().worker(), shared());
    inner_->bind(bindings());
    own_.clear();
    inner_->compute(batch, own_);
    const bool are_own = std::ranges::all_of(own_, &Opaque::operator bool);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Piece& piece = batch[i];
      const auto name = [&] { return text_of_piece(work_.inner_, piece); };
      Labelled made{std::move(own_[i]), piece.path, piece.size, are_own};
      note_result(work_.inner_, work_.log_, made, name);
      if (std::ranges::any_of(bindings(), is_output)) {
        work_.log_.add(
            {piece.path, piece.size, LogEntry::Of::output}, [&] { return tree_of_outputs(); },
            name);
      }
      results.push_back(Opaque::of(std::move(made)));
    }
  }

 private:
  static bool is_output(const Binding& binding) { return binding.need.access != Access::read; }

  [[nodiscard]] ValueTree tree_of_outputs() const {
    ValueTreeBuilder builder;
    for (const Binding& binding : bindings()) {
      if (is_output(binding)) add_output(binding, builder);
    }
    return std::move(builder.tree);
  }

  const LoggedWork& work_;
  std::unique_ptr<Executor> inner_;
  std::vector<Opaque> own_;
};

LoggedWork::LoggedWork(Work& inner, ResultLog& log) : Work(inner, inner), inner_(inner), log_(log) {
  mode = inner.mode;
  fingerprint = inner.fingerprint;
}

Opaque LoggedWork::unwrap(Opaque result, std::uint64_t& items) {
  inner_.shared.adopt(shared.shared_state());
  if (!result) return {};
  items = result.as<Labelled>().items;
  return std::move(result.as<Labelled>().value);
}

std::unique_ptr<Executor> LoggedWork::open_cpu() {
  return std::make_unique<LoggedExecutor>(*this, inner_.open_cpu());
}

GpuOffer LoggedWork::open_gpu(int number, Opaque& cache) {
  GpuOffer offer = inner_.open_gpu(number, cache);
  for (auto& executor : offer.executors)
    executor = std::make_unique<LoggedExecutor>(*this, std::move(executor));
  return offer;
}

void LoggedWork::save_result(Writer& writer, const Opaque& result) const {
  const auto& made = result.as<Labelled>();
  writer(made.path, made.items, made.is_own, static_cast<bool>(made.value));
  if (made.value) inner_.save_result(writer, made.value);
}

Opaque LoggedWork::load_result(Reader& reader) const {
  Labelled made;
  bool has_value = false;
  reader(made.path, made.items, made.is_own, has_value);
  if (has_value) made.value = inner_.load_result(reader);
  return Opaque::of(std::move(made));
}

void LoggedWork::divide(const Piece& piece, std::vector<Piece>& parts) const {
  share_leaf_size();
  inner_.try_split(piece, parts);
}

Opaque LoggedWork::combine(Opaque left, Opaque right) const {
  auto& made = left.as<Labelled>();
  auto& next = right.as<Labelled>();
  made.value = inner_.merge(std::move(made.value), std::move(next.value));
  made.items += next.items;
  made.is_own = made.is_own && next.is_own && made.path.depth() > 0 &&
                PathAncestry::above_left(made.path).right() == next.path;
  if (made.is_own) made.path = PathAncestry::above_left(made.path);
  note_result(inner_, log_, made);
  return left;
}

void LoggedWork::share_leaf_size() const {
  std::call_once(leaf_size_shared_, [this] { inner_.leaf_size = leaf_size; });
}

}  // namespace rivno::detail
