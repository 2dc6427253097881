#include "work_stack.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <ranges>

namespace rivno::detail {
namespace {

// Nothing tells which pieces of a tree are large, so a thief gets evenly spaced stripes of the
// stack, and thereby its share of each level. Each stripe of an ordered job comes back as its own
// result.
std::vector<bool> stripes(double share, std::size_t pieces, std::size_t spare) {
  constexpr std::size_t most_stripes = 64;
  const std::size_t width = (pieces + most_stripes - 1) / most_stripes;
  std::vector<bool> lent(pieces);
  for (std::size_t i = 0; i < spare; ++i) {
    const std::size_t stripe = i / width;
    lent[i] = std::ceil(double(stripe + 1) * share) > std::ceil(double(stripe) * share);
  }
  return lent;
}

}  // namespace

void WorkStack::add(Loan loan) {
  for (WorkRange& range : loan) {
    for (const Piece& piece : range.pieces) count_in(piece);
    if (problem_.prioritised && problem_.mode == MergeMode::commutative) {
      std::ranges::stable_sort(range.pieces, {}, &Piece::priority);
    }
  }
  loan.insert(loan.end(), std::move_iterator(ranges_.begin()), std::move_iterator(ranges_.end()));
  ranges_ = std::move(loan);
}

std::optional<Piece> WorkStack::pop() {
  if (peek() == nullptr) return std::nullopt;
  std::vector<Piece>& pieces = ranges_.back().pieces;
  std::optional<Piece> piece = std::move(pieces.back());
  pieces.pop_back();
  count_out(*piece);
  open_ = true;
  held_right_order_ = piece->right_order;
  return piece;
}

const Piece* WorkStack::peek() const {
  if (ranges_.empty() || ranges_.back().pieces.empty()) return nullptr;
  return &ranges_.back().pieces.back();
}

void WorkStack::push(std::span<Piece> parts, std::uint64_t held_right_order) {
  held_right_order_ = held_right_order;
  for (std::size_t i = parts.size(); i-- > 0;) {
    count_in(parts[i]);
    ranges_.back().pieces.push_back(std::move(parts[i]));
  }
}

Cuts WorkStack::close() {
  const std::pair bounds{ranges_.back().left, ranges_.back().right};
  ranges_.pop_back();
  // The owner frees its own memory far sooner than the thread that ends the job could.
  if (ranges_.empty()) ranges_ = Loan();
  open_ = false;
  return bounds;
}

std::optional<Cuts> WorkStack::close_finished() {
  if (ranges_.back().pieces.empty()) return std::nullopt;
  cuts_.begin_loan(Reach::local);
  const Cut cut = cuts_.make(held_right_order_);
  return std::pair{std::exchange(ranges_.back().left, cut), cut};
}

void WorkStack::scan(const std::function<Step(Piece&)>& visit) {
  for (auto& range : std::views::reverse(ranges_)) {
    for (std::size_t passed = 0; passed < range.pieces.size();) {
      const std::size_t index = range.pieces.size() - 1 - passed;
      const Step step = visit(range.pieces[index]);
      if (step == Step::stop) return;
      if (step == Step::split) split_in_place(range, index);
      if (step == Step::next) ++passed;
    }
  }
}

void WorkStack::postpone() {
  open_ = false;
  add(take_front(0, false, Reach::local));
}

Loan WorkStack::take_share(double share, Reach reach, bool busy, std::uint64_t most_bytes) {
  if (pieces_ == 0) return {};
  const auto available = [&] { return busy ? pieces_ : spare(); };
  std::vector<bool> lent;
  if (problem_.sized) {
    std::size_t count = rightmost(share, reach == Reach::local || problem_.splits_on_any_thread);
    if (reach != Reach::local && problem_.item_bytes > 0) count = within_bytes(count, most_bytes);
    lent.assign(std::min(count, available()), true);
    lent.resize(pieces_);
  } else {
    lent = stripes(share, pieces_, available());
  }
  if (!lent.front()) return {};
  cuts_.begin_loan(reach);
  return extract(lent);
}

Loan WorkStack::take_front(double items, bool may_split, Reach reach) {
  if (pieces_ == 0) return {};
  WorkRange& from = ranges_.back();
  std::vector<Piece> taken;
  while (!from.pieces.empty()) {
    const auto size = static_cast<double>(from.pieces.back().size);
    if (size > items && !taken.empty()) break;
    if (size > items && may_split && split_in_place(from, from.pieces.size() - 1)) continue;
    items -= std::max(size, 1.0);
    count_out(from.pieces.back());
    taken.push_back(std::move(from.pieces.back()));
    from.pieces.pop_back();
  }
  cuts_.begin_loan(reach);
  const Cut right = from.pieces.empty() ? from.right : cuts_.make(taken.back().right_order);
  std::reverse(taken.begin(), taken.end());
  Loan loan;
  loan.push_back({std::exchange(from.left, right), right, std::move(taken)});
  if (from.pieces.empty()) ranges_.pop_back();
  return loan;
}

Loan WorkStack::take_all() {
  open_ = false;
  pieces_ = 0;
  items_ = 0;
  return std::exchange(ranges_, {});
}

bool WorkStack::refine() {
  const std::size_t before = pieces_;
  for (WorkRange& range : ranges_) {
    for (std::size_t i = range.pieces.size(); i-- > 0;) split_in_place(range, i);
  }
  return pieces_ > before;
}

void WorkStack::record(const Serializer& serializer, std::vector<Segment>& segments,
                       const std::function<void(Segment&)>& owners_part) const {
  for (const WorkRange& range : ranges_) {
    Segment& segment = segments.emplace_back(Segment{range.left, range.right, {}});
    if (open_ && &range == &ranges_.back()) owners_part(segment);
    serializer.add_stack(range.pieces, segment);
  }
}

bool WorkStack::split_in_place(WorkRange& range, std::size_t index) {
  std::vector<Piece> parts;
  if (!problem_.split(range.pieces[index], parts)) return false;
  count_out(range.pieces[index]);
  for (const Piece& part : parts) count_in(part);
  const auto place = range.pieces.erase(range.pieces.begin() + std::ptrdiff_t(index));
  range.pieces.insert(place, std::move_iterator(parts.rbegin()), std::move_iterator(parts.rend()));
  return true;
}

// How many pieces, counted from the right, come nearest to `share` of the items; at least one.
std::size_t WorkStack::rightmost(double share, bool may_split) {
  double wanted = static_cast<double>(items_) * share;
  const double smaller_share = std::min(share, 1 - share);
  const double tolerance = static_cast<double>(items_) * smaller_share / 4;
  // A lopsided split may never come near the share.
  int splits_left = may_split ? 7 - std::ilogb(smaller_share) : 0;
  std::size_t count = 0;
  for (WorkRange& range : ranges_) {
    for (std::size_t i = 0; i < range.pieces.size(); ++i) {
      if (count > 0 && wanted <= tolerance) return count;
      const auto size = [&] { return static_cast<double>(range.pieces[i].size); };
      while (size() > wanted + tolerance && splits_left-- > 0 && split_in_place(range, i)) {
      }
      if (count > 0 && size() > 2 * wanted) return count;
      wanted -= size();
      ++count;
    }
  }
  return count;
}

// How many pieces, counted from the right, hold as much of the first `count` as fits in `bytes`.
std::size_t WorkStack::within_bytes(std::size_t count, std::uint64_t bytes) {
  std::size_t fitting = 0;
  for (WorkRange& range : ranges_) {
    for (std::size_t i = 0; i < range.pieces.size() && fitting < count; ++i, ++fitting) {
      std::uint64_t items = problem_.items_within(range.pieces[i], bytes);
      if (items == range.pieces[i].size) continue;
      // Of this piece only the parts on the right go.
      while (i < range.pieces.size() && (items > 0 || fitting == 0)) {
        if (range.pieces[i].size <= items) {
          items -= range.pieces[i++].size;
          ++fitting;
        } else if (!problem_.splits_on_any_thread || !split_in_place(range, i)) {
          break;
        }
      }
      return std::max<std::size_t>(fitting, 1);
    }
  }
  return fitting;
}

// `lent` has a flag for each piece, from right to left. A new cut goes wherever the owner changes.
Loan WorkStack::extract(const std::vector<bool>& lent) {
  Loan loan;
  Loan kept;
  std::size_t first = 0;
  for (WorkRange& range : ranges_) {
    Loan* side = nullptr;
    const auto continue_on = [&](Loan& next, std::uint64_t tree_place) {
      if (side == &next) return;
      const Cut cut = side == nullptr ? range.right : cuts_.make(tree_place);
      if (side != nullptr) side->back().left = cut;
      next.push_back({range.left, cut, {}});
      side = &next;
    };
    const auto move_pieces = [&](bool the_lent, bool the_kept) {
      for (std::size_t i = 0; i < range.pieces.size(); ++i) {
        const bool goes = lent[first + i];
        if (!(goes ? the_lent : the_kept)) continue;
        if (goes) count_out(range.pieces[i]);
        continue_on(goes ? loan : kept, range.pieces[i].right_order);
        side->back().pieces.push_back(std::move(range.pieces[i]));
      }
    };
    if (problem_.mode == MergeMode::commutative) {
      // Order is free, so the lent pieces may as well all stand on the right.
      move_pieces(true, false);
      move_pieces(false, true);
    } else {
      move_pieces(true, true);
    }
    // The owner's running result and its current piece stand left of the open range's rest.
    if (open_ && &range == &ranges_.back()) continue_on(kept, held_right_order_);
    first += range.pieces.size();
  }
  ranges_ = std::move(kept);
  return loan;
}

void WorkStack::count_in(const Piece& piece) {
  ++pieces_;
  items_ += piece.size;
}

void WorkStack::count_out(const Piece& piece) {
  --pieces_;
  items_ -= piece.size;
}

}  // namespace rivno::detail
