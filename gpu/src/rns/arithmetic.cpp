// The operations on batches on the CPU.
#include <algorithm>

#include "basis_state.hpp"
#include "lane_modulus.hpp"
#include "layout.hpp"
#include "vectors.hpp"

namespace rivno::rns {
namespace {

template <auto Operation>
void apply(const Batch& a, const Batch& b, Batch& out) {
  detail::require_alike(a.basis(), a.size(), b.basis(), b.size());
  detail::require_alike(a.basis(), a.size(), out.basis(), out.size());
  detail::vectorised([&](auto) {
    const std::size_t length = detail::row_length(a.size());
    const std::uint32_t* x = detail::BatchAccess::all(a).data();
    const std::uint32_t* y = detail::BatchAccess::all(b).data();
    std::uint32_t* z = detail::BatchAccess::all(out).data();
    for (const detail::Modulus& each : detail::BasisState::of(a.basis()).moduli) {
      const detail::LaneModulus modulus(each);
      // Rows are the same or apart, never shifted.
#pragma omp simd
      for (std::size_t i = 0; i < length; ++i) z[i] = (modulus.*Operation)(x[i], y[i]);
      x += length, y += length, z += length;
    }
  });
}

}  // namespace

void add(const Batch& a, const Batch& b, Batch& out) { apply<&detail::Modulus::add>(a, b, out); }
void subtract(const Batch& a, const Batch& b, Batch& out) {
  apply<&detail::Modulus::subtract>(a, b, out);
}
void multiply(const Batch& a, const Batch& b, Batch& out) {
  apply<&detail::LaneModulus::multiply>(a, b, out);
}

mpz_class dot(const Batch& a, const Batch& b) {
  detail::require_alike(a.basis(), a.size(), b.basis(), b.size());
  const std::vector<detail::Modulus>& moduli = detail::BasisState::of(a.basis()).moduli;
  std::vector<std::uint32_t> residues(moduli.size());
  detail::vectorised([&](auto) {
    constexpr std::size_t chunk = 1 << 16;
    for (std::size_t m = 0; m < moduli.size(); ++m) {
      const std::span x = a.residues(m);
      const std::span y = b.residues(m);
      for (std::size_t first = 0; first < x.size(); first += chunk) {
        const std::size_t end = std::min(first + chunk, x.size());
        detail::ProductSum sum;
        for (std::size_t i = first; i < end; ++i) sum.add(x[i], y[i]);
        residues[m] = moduli[m].add(residues[m], sum.residue(moduli[m]));
      }
    }
  });
  return a.basis().congruence(residues).integer();
}

std::vector<int> compare(const Batch& a, const Batch& b) {
  detail::require_alike(a.basis(), a.size(), b.basis(), b.size());
  std::vector<int> order(a.size());
  for (std::size_t m = 0; m < a.basis().size(); ++m) {
    const std::span x = a.residues(m);
    const std::span y = b.residues(m);
    for (std::size_t i = 0; i < order.size(); ++i) order[i] |= x[i] != y[i] ? 1 : 0;
  }
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (order[i] != 0 && a.integer(i) < b.integer(i)) order[i] = -1;
  }
  return order;
}

}  // namespace rivno::rns
