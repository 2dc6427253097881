// Ranks send their records to rank 0 only if something may read them there.
#pragma once

namespace rivno::detail {

bool note_record_reader() noexcept;
bool has_record_reader();

/// It exists only in a program that calls `last_run` somewhere, and is set before `main`.
template <class Reader>
inline const bool reads_records = note_record_reader();

}  // namespace rivno::detail
