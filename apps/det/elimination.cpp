#include "elimination.hpp"

#include <algorithm>

namespace det {

std::uint32_t Elimination::determinant(const Entries& entries, std::uint32_t prime) {
  field_ = Field(prime);
  determinant_ = 1;
  load(entries);
  for (first_column_ = 0; first_column_ < side_; first_column_ += most_terms) {
    const rivno::Interval panel{first_column_, std::min(first_column_ + most_terms, side_)};
    if (!reduce_panel(panel)) return 0;
    eliminate(panel, {panel.end, side_});
  }
  return field_.remainder(determinant_);
}

void Elimination::load(const Entries& entries) {
  side_ = entries.side;
  length_ = (side_ + strip_rows - 1) / strip_rows * strip_rows;
  matrix_.resize(side_ * length_);
  const Field field = field_;
  for (std::int64_t j = 0; j < side_; ++j) {
    const std::int32_t* const words = &entries.words[j * side_];
    std::transform(words, words + side_, column(j),
                   [&](double word) { return field.reduced(word); });
  }
  for (std::size_t i = 0; i < entries.long_entries.size(); ++i) {
    const LongEntry& entry = entries.long_entries[i];
    column(entry.column)[entry.row] = entry.residue(entries.digits, field);
  }
}

bool Elimination::reduce_panel(rivno::Interval panel) {
  if (panel.size() == 1) return take_pivot(panel.begin);
  const rivno::Interval left{panel.begin, (panel.begin + panel.end) / 2};
  const rivno::Interval right{left.end, panel.end};
  if (!reduce_panel(left)) return false;
  eliminate(left, right);
  if (!reduce_panel(right)) return false;
  eliminate(right, left);
  return true;
}

bool Elimination::take_pivot(std::int64_t index) {
  double* const values = column(index);
  const std::int64_t row =
      std::find_if(values + index, values + side_, [](double value) { return value != 0; }) -
      values;
  if (row == side_) return false;
  if (row != index) {
    for (std::int64_t j = first_column_; j < side_; ++j)
      std::swap(column(j)[index], column(j)[row]);
    determinant_ = -determinant_;
  }
  const Field field = field_;
  determinant_ = field.reduced(determinant_ * values[index]);
  const double inverse = field.inverse(values[index]);
  for (std::int64_t i = index; i < side_; ++i) values[i] = field.reduced(values[i] * inverse);
  return true;
}

void Elimination::eliminate(rivno::Interval reduced, rivno::Interval others) {
  // This many columns of the top rows fit in the L2 cache.
  constexpr std::int64_t most_width = 320;
  top_rows_.resize(most_width * most_terms);
  const std::int64_t depth = reduced.end - reduced.begin;
  for (std::int64_t first = others.begin; first < others.end; first += most_width) {
    const std::int64_t width = std::min(most_width, others.end - first);
    for (std::int64_t j = 0; j < width; ++j) {
      std::copy_n(column(first + j) + reduced.begin, depth, &top_rows_[j * most_terms]);
    }
    subtract_({field_, column(reduced.begin), top_rows_.data(), column(first), depth, width,
               length_, reduced.end});
  }
}

}  // namespace det
