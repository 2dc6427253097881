// Gathers the vector loops of one width into a Kernel.
//
// A file that includes this is compiled for its own instruction set. If it kept a copy of an inline
// function, the linker might give that copy to the whole program, which would then crash on older
// processors. So each loop is flattened, and a test checks that no such copy is left.
#pragma once

#include "integrate/vector_loop.hpp"
#include "kernel.hpp"
#include "mandelbrot/vector_loop.hpp"
#include "uts/vector_loop.hpp"

namespace kernels {

template <class V>
constexpr Kernel vector_kernel(const char* name) {
  using integrate::midpoint_sum;
  return {name,
          mandelbrot::vectors_at_once * V::reals,
          mandelbrot::escape_times<V>,
          {midpoint_sum<V, integrate::Pi>, midpoint_sum<V, integrate::Sine>,
           midpoint_sum<V, integrate::Root>, midpoint_sum<V, integrate::Chirp>},
          uts::hash_children<V>};
}

}  // namespace kernels
