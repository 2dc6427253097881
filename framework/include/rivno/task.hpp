// What a type needs in order to be run. docs/api.md has the whole contract.
#pragma once

#include <rivno/detail/task_traits.hpp>

namespace rivno {

/// `T` computes, merges and, unless `S` splits by itself, splits subproblems of type `S`.
template <class T, class S>
concept Task = (detail::task_flaw<T, S>() == detail::Flaw::none);

}  // namespace rivno
