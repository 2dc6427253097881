#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <span>

#include "balancer/core/activity.hpp"
#include "base/wording.hpp"

namespace rivno::detail {
namespace {

bool shows_on_terminal() {
  static const bool is_terminal = isatty(STDERR_FILENO) != 0;
  return is_terminal;
}

std::string efficiency_so_far(const TimeAccount& account, const std::string& delay) {
  const double available = std::max(account.available_seconds(), 1e-12);
  AccountPart worst{&TimeAccount::foreign_seconds, "", "foreign load"};
  for (const AccountPart& part : std::span(account_parts).subspan(useful_parts)) {
    if (account.*part.activity > account.*worst.activity) worst = part;
  }
  const double loss = account.*worst.activity / available;
  std::string text = fmt::format(", efficiency {:.2f}", account.useful_seconds() / available);
  // A stuck item counts as useful, and a small loss beside it would look like the cause.
  if (delay.empty() || loss >= 0.1)
    text += fmt::format(", largest loss: {} {:.0f}%", worst.words, 100 * loss);
  return delay.empty() ? text : text + "; " + delay;
}

std::string bound_so_far(std::optional<double> bound) {
  return bound ? fmt::format(", bound {}", *bound) : "";
}

}  // namespace

void Progress::begin(std::string name, std::uint64_t items, double now,
                     std::uint64_t restored_items) {
  name_ = std::move(name);
  restored_items_ = restored_items;
  items_ = items;
  if (runs_++ == 0) first_began_ = now;
  began_ = now;
  older_ = newer_ = {now, 0};
}

double Progress::log_interval_seconds(double now) const {
  return std::clamp((now - first_began_) / 10, 1.0, 60.0);
}

bool Progress::takes_line(double now) {
  const double interval = shows_on_terminal() ? 0.3 : log_interval_seconds(now);
  if (now - std::max(last_line_, began_) < interval) return false;
  last_line_ = now;
  return true;
}

std::string Progress::pace(double done, double total, const char* unit, double now) {
  const double rate = (done - older_.done) / (now - older_.seconds);
  if (now - newer_.seconds > (now - began_) / 5) older_ = std::exchange(newer_, {now, done});
  std::string text = fmt::format(", {:.3g} {}/s", rate, unit);
  if (total > 0 && rate > 0) text += ", " + span_of_time((total - done) / rate) + " left";
  return text;
}

void Progress::count(std::uint64_t ended, std::uint64_t submitted, double now) {
  if (!takes_line(now)) return;
  show(fmt::format("{} of {} tasks", ended, submitted) +
           pace(double(ended), double(submitted), "tasks", now),
       false);
}

void Progress::update(const JobProgress& progress, double now, const std::string& delay,
                      std::optional<double> bound) {
  if (!takes_line(now)) return;
  const auto done = static_cast<double>(progress.items);
  const auto total = static_cast<double>(items_);
  const auto restored = static_cast<double>(restored_items_);
  const std::string amount =
      items_ > 0 ? fmt::format("{:.1f}%", 100 * (restored + done) / (restored + total))
                 : fmt::format("{:.3g} steps", done);
  show(amount + pace(done, total, items_ > 0 ? "items" : "steps", now) + bound_so_far(bound) +
           efficiency_so_far(progress.account, delay),
       false);
}

void Progress::end(double now, std::optional<double> bound) {
  // A program may make thousands of runs a second.
  if (last_line_ <= began_ && now - last_line_ < log_interval_seconds(now)) return;
  last_line_ = now;
  const std::string which = runs_ > 1 ? fmt::format(" (run {})", runs_) : "";
  show(fmt::format("done in {:.3g} s{}", now - began_, which) + bound_so_far(bound), true);
}

void Progress::break_off() {
  if (std::exchange(line_is_open_, false)) std::cerr << '\n';
}

void Progress::show(const std::string& text, bool stays) {
  const std::string line = fmt::format("rivno: {}{}: {}", label_, shown_name(name_), text);
  line_is_open_ = shows_on_terminal() && !stays;
  // A line that wrapped could not be rewritten, so wrapping is off meanwhile.
  std::cerr << (shows_on_terminal() ? "\r\033[?7l" + line + "\033[K\033[?7h" : line) +
                   (line_is_open_ ? "" : "\n");
}

}  // namespace rivno::detail
