// The parts of a time account, for code that treats them alike.
#pragma once

#include <array>
#include <rivno/time_account.hpp>

namespace rivno::detail {

using Activity = double TimeAccount::*;

struct AccountPart {
  Activity activity;
  const char* field;
  const char* words;
};

inline constexpr std::array<AccountPart, 8> account_parts{{
    {&TimeAccount::compute_seconds, "compute_seconds", "compute"},
    {&TimeAccount::split_seconds, "split_seconds", "split"},
    {&TimeAccount::merge_seconds, "merge_seconds", "merge"},
    {&TimeAccount::overhead_seconds, "overhead_seconds", "overhead"},
    {&TimeAccount::communication_seconds, "communication_seconds", "communication"},
    {&TimeAccount::data_wait_seconds, "data_wait_seconds", "data wait"},
    {&TimeAccount::idle_seconds, "idle_seconds", "idle"},
    {&TimeAccount::outside_seconds, "outside_seconds", "outside"},
}};
/// They come first.
inline constexpr std::size_t useful_parts = 3;

inline void add_to(TimeAccount& sum, const TimeAccount& more, double weight = 1) {
  for (const AccountPart& part : account_parts) sum.*part.activity += weight * more.*part.activity;
  sum.foreign_seconds += weight * more.foreign_seconds;
}

}  // namespace rivno::detail
