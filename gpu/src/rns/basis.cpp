#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "basis_state.hpp"

namespace rivno::detail {

BasisState::BasisState(std::vector<std::uint32_t> its_values) : values(std::move(its_values)) {
  if (values.empty()) throw std::invalid_argument("a basis needs at least one modulus");
  for (const std::uint32_t value : values) {
    if (value < 2 || value >= rns::Basis::modulus_limit) {
      throw std::invalid_argument(
          fmt::format("a modulus must be from 2 to 2^31 - 1, not {}", value));
    }
    moduli.emplace_back(value);
  }
  multiply_up();
  invert_down();
  largest = (products.back().front() - 1) / 2;
}

void BasisState::multiply_up() {
  products.emplace_back(values.begin(), values.end());
  while (products.back().size() > 1) {
    const std::vector<mpz_class>& below = products.back();
    std::vector<mpz_class> level;
    for (std::size_t i = 0; i < below.size(); i += 2) {
      level.push_back(i + 1 < below.size() ? mpz_class(below[i] * below[i + 1]) : below[i]);
    }
    products.push_back(std::move(level));
  }
}

void BasisState::invert_down() {
  // For each node of a level, the product of the moduli outside it, by the product of those inside.
  std::vector<mpz_class> outside{1};
  for (auto level = products.rbegin() + 1; level != products.rend(); ++level) {
    std::vector<mpz_class> next(level->size());
    for (std::size_t i = 0; i < next.size(); ++i) {
      next[i] = outside[i / 2];
      if ((i ^ 1) < next.size()) next[i] = next[i] % (*level)[i] * (*level)[i ^ 1] % (*level)[i];
    }
    outside = std::move(next);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    mpz_ptr inverse = outside[i].get_mpz_t();
    if (mpz_invert(inverse, inverse, products.front()[i].get_mpz_t()) == 0) {
      const auto other = std::find_if(values.begin() + i + 1, values.end(),
                                      [&](auto value) { return std::gcd(value, values[i]) > 1; });
      throw std::invalid_argument(
          fmt::format("the moduli {} and {} are not coprime", values[i], *other));
    }
    inverses.push_back(mpz_get_ui(inverse));
  }
}

const std::int32_t* BasisState::digit_weights(std::size_t modulus) const {
  std::call_once(weighed_, [&] {
    weights_.reserve(moduli.size() * (group_digits + 1));
    for (const Modulus& each : moduli) {
      for (std::uint32_t j = 0, weight = 1; j <= group_digits; ++j) {
        weights_.push_back(static_cast<std::int32_t>(weight));
        weight = each.multiply(weight, 1 << 16);
      }
    }
  });
  return &weights_[modulus * (group_digits + 1)];
}

}  // namespace rivno::detail

namespace rivno::rns {

Basis::Basis(std::vector<std::uint32_t> moduli)
    : state_(std::make_shared<detail::BasisState>(std::move(moduli))) {}

std::span<const std::uint32_t> Basis::moduli() const { return state_->values; }
const mpz_class& Basis::largest() const { return state_->largest; }

bool Basis::operator==(const Basis& other) const {
  return state_ == other.state_ || state_->values == other.state_->values;
}

Congruence Basis::congruence(std::span<const std::uint32_t> residues) const {
  if (residues.size() != size()) {
    throw std::invalid_argument(
        fmt::format("there are {} residues for {} moduli", residues.size(), size()));
  }
  // The sum over the moduli of residue x inverse x the other moduli, gathered up the tree.
  std::vector<mpz_class> sums(size());
  for (std::size_t i = 0; i < size(); ++i) {
    sums[i] = state_->moduli[i].multiply(residues[i], state_->inverses[i]);
  }
  for (const std::vector<mpz_class>& level : state_->products) {
    for (std::size_t i = 0; i < level.size(); i += 2) {
      if (i + 1 < level.size()) {
        sums[i] *= level[i + 1];
        mpz_addmul(sums[i].get_mpz_t(), sums[i + 1].get_mpz_t(), level[i].get_mpz_t());
      }
      sums[i / 2].swap(sums[i]);
    }
  }
  const mpz_class& product = state_->products.back().front();
  return {sums.front() % product, product};
}

}  // namespace rivno::rns
