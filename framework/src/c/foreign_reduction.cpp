#include "foreign_reduction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <rivno/detail/typed_work.hpp>
#include <rivno/interval.hpp>

#include "base/fixed_text.hpp"
#include "values/compare.hpp"

namespace rivno::detail {
namespace {

/// Calls `visit` with a number of that type.
template <class Visit>
auto with_element(int type, const Visit& visit) {
  if (type == RIVNO_INT32) return visit(std::int32_t{});
  if (type == RIVNO_INT64) return visit(std::int64_t{});
  if (type == RIVNO_FLOAT) return visit(float{});
  return visit(double{});
}

template <class T, class Storage>
std::span<T> elements_in(Storage& bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class T>
T neutral_element(int op) {
  using Limits = std::numeric_limits<T>;
  if (op == RIVNO_MIN) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  if (op == RIVNO_MAX) return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  return 0;
}

// Integers wrap, and a NaN wins from either side, so that the order of merges changes neither.
template <class T>
T apply_op(int op, T left, T right) {
  if constexpr (std::is_integral_v<T>) {
    using Unsigned = std::make_unsigned_t<T>;
    if (op == RIVNO_SUM) return static_cast<T>(Unsigned(left) + Unsigned(right));
  } else if (op == RIVNO_SUM || std::isunordered(left, right)) {
    return left + right;
  }
  return op == RIVNO_MIN ? std::min(left, right) : std::max(left, right);
}

}  // namespace

class ForeignReduction::Accumulator final : public Executor {
 public:
  explicit Accumulator(const ForeignReduction& work) : work_(work), keeps_(work.tallies()) {
    if (keeps_) start_tally();
  }

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      if (!total_) start_tally();
      work_.accumulate(piece.value, total_.as<Bytes>());
      results.push_back(keeps_ ? Opaque{} : take_tally());
    }
  }
  void start_tally() final { total_ = Opaque::of(work_.identity_); }
  Opaque take_tally() final { return std::move(total_); }

 private:
  const ForeignReduction& work_;
  bool keeps_;
  Opaque total_;
};

const char* ForeignReduction::objection(const rivno_reduction& loop, const void* total,
                                        std::int64_t count) {
  if (loop.body == nullptr) return "its body is NULL";
  if (loop.type < RIVNO_INT32 || loop.type > RIVNO_DOUBLE) {
    return "its type must be RIVNO_INT32, RIVNO_INT64, RIVNO_FLOAT or RIVNO_DOUBLE";
  }
  if (loop.merge != nullptr && loop.op != 0) return "it has both an op and a merge";
  if (loop.merge == nullptr && (loop.op < RIVNO_SUM || loop.op > RIVNO_MAX)) {
    return "its op must be RIVNO_SUM, RIVNO_MIN or RIVNO_MAX, unless it has a merge";
  }
  if (count < 1 || count > std::int64_t{1} << 40) return "its total must have 1 to 2^40 elements";
  if (total == nullptr) return "its total is NULL";
  return loop.min_size < 0 ? "its min_size is negative" : nullptr;
}

ForeignReduction::ForeignReduction(const ForeignLoop& foreign, const rivno_reduction& loop,
                                   void* total, std::int64_t count)
    : TypedWork({.sized = true, .commutative = loop.tally != 0 || loop.merge == nullptr},
                {.type_name = foreign.label.c_str(),
                 .thread_safe = loop.thread_safe != 0,
                 .accumulates = loop.tally != 0,
                 .heavy_result = count > 128}),
      foreign_(foreign),
      loop_(loop),
      total_(total),
      count_(count) {
  stamp(std::as_bytes(std::span(foreign.label)));
  stamp_value(thread_safe);
}

void ForeignReduction::prepare() {
  foreign_.check_arguments();
  with_element(loop_.type, [&]<class T>(T) {
    identity_.resize(count_ * sizeof(T));
    std::ranges::fill(elements_in<T>(identity_), neutral_element<T>(loop_.op));
  });
  const std::array<std::int64_t, 5> form{loop_.type, loop_.op, count_, loop_.tally != 0,
                                         std::max<std::int64_t>(loop_.min_size, 1)};
  parameters_ = digest_of(form);
  if (loop_.merge != nullptr) {
    std::memcpy(identity_.data(), total_, identity_.size());
    parameters_.add(identity_);
  }
  root_digest = digest_of(Interval{loop_.begin, loop_.end});
  stamp_value(std::array{root_digest.hash, parameters_.hash});
  // Not stamped: a step's number in it must not make the runtime forget the steps before.
  Writer{parameters_}(std::string(loop_.fingerprint != nullptr ? loop_.fingerprint : ""));
}

Piece ForeignReduction::root() {
  const Interval whole{loop_.begin, loop_.end};
  return piece_of(whole, whole.size());
}

std::unique_ptr<Executor> ForeignReduction::open_cpu() {
  return std::make_unique<Accumulator>(*this);
}

void ForeignReduction::divide(const Piece& piece, std::vector<Piece>& parts) const {
  if (const auto halves = piece.value.as<Interval>().split(loop_.min_size)) {
    parts.push_back(piece_of(halves->first, halves->first.size()));
    parts.push_back(piece_of(halves->second, halves->second.size()));
  }
}

void ForeignReduction::accumulate(const Opaque& piece, Bytes& total) const {
  const auto& items = piece.as<Interval>();
  if (items.size() == 0) return;
  const CallbackScope scope(foreign_.mask);
  const int status = loop_.body(items.begin, items.end, total.data(), loop_.data);
  if (scope.has_failed(status)) scope.raise(foreign_.label, "in " + name_piece(piece), status);
}

Opaque ForeignReduction::combine(Opaque left, Opaque right) const {
  auto& into = left.as<Bytes>();
  const auto& from = right.as<Bytes>();
  if (loop_.merge != nullptr) {
    if (!has_tried_identity_.exchange(true)) require_identity(from);
    call_merge(into, from);
  } else {
    with_element(loop_.type, [&]<class T>(T) {
      const std::span<T> own = elements_in<T>(into);
      std::ranges::transform(own, elements_in<const T>(from), own.begin(),
                             [op = loop_.op](T one, T other) { return apply_op(op, one, other); });
    });
  }
  return left;
}

void ForeignReduction::call_merge(Bytes& left, const Bytes& right) const {
  const CallbackScope scope(foreign_.mask);
  const int status = loop_.merge(left.data(), right.data(), loop_.data);
  if (scope.has_failed(status)) scope.raise(foreign_.label, "in its merge", status);
}

// Every piece starts from the total's first value, so it counts once for each. That does no harm in
// a run with no merge. The value is tried on a real total, since a merge of two empty ones may
// divide by zero.
void ForeignReduction::require_identity(const Bytes& total) const {
  Bytes merged = identity_;
  call_merge(merged, total);
  with_element(loop_.type, [&]<class T>(T) {
    constexpr double rounding = 1e-12;
    const auto is_same = [&](T one, T other) {
      if constexpr (std::is_integral_v<T>) return one == other;
      return are_close(double(one), double(other), sizeof(T) == 4 ? 1e-5 : rounding);
    };
    const auto before = elements_in<const T>(total);
    const auto [was, is] = std::ranges::mismatch(before, elements_in<const T>(merged), is_same);
    if (was == before.end()) return;
    throw std::invalid_argument(fmt::format(
        "{} cannot run: with a merge, its total must start as the identity, but "
        "merging that into a total changes element {} from {} to {}; start from the identity, "
        "and merge the first value in afterwards",
        foreign_.label, was - before.begin() + foreign_.dialect.first_index, *was, *is));
  });
}

void ForeignReduction::add_task_data(DataDigester& to) const {
  to.has_fingerprint = loop_.fingerprint != nullptr && *loop_.fingerprint != '\0';
  if (to.has_fingerprint) add_named({"its fingerprint"}, std::string_view(loop_.fingerprint), to);
}

void ForeignReduction::deliver(const Opaque& result) const {
  std::memcpy(total_, result.as<Bytes>().data(), identity_.size());
}

std::string ForeignReduction::name_piece(const Opaque& piece) const {
  return name_items(piece_of(piece.as<Interval>()), {});
}

void ForeignReduction::write_name(FixedText& name, const Piece& piece, Interval /*items*/) const {
  const auto& all = piece.value.as<Interval>();
  if (all.size() == 0) return name.add("no items");
  const std::int64_t first = all.begin + foreign_.dialect.first_index;
  if (all.size() == 1) return name.add("item {}", first);
  name.add("items {} to {}", first, all.end - 1 + foreign_.dialect.first_index);
}

// As numbers and not as bytes, so that the check modes allow for rounding.
void ForeignReduction::save_result(Writer& writer, const Opaque& result) const {
  const auto& total = result.as<Bytes>();
  with_element(loop_.type, [&]<class T>(T) {
    writer(cereal::binary_data(elements_in<const T>(total).data(), total.size()));
  });
}

Opaque ForeignReduction::load_result(Reader& reader) const {
  const auto bytes = reader.take(identity_.size());
  return Opaque::of(Bytes(bytes.begin(), bytes.end()));
}

}  // namespace rivno::detail
