// Ends a program that catches no Error with one message, where each rank would print its own and
// dump core.
#pragma once

namespace rivno::detail {

/// Takes over `std::terminate`, unless the program has a handler of its own.
void handle_uncaught_errors();

/// Of the newest Runtime: whether this is its rank 0, and whether it saves a checkpoint.
void describe_runtime(bool is_root, bool has_checkpoint);

/// The program is ending because of one.
[[nodiscard]] bool has_uncaught_error();

}  // namespace rivno::detail
