#include "host_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <sstream>

#include "numbers.hpp"
#include "text_file.hpp"

namespace cli {
namespace {

UsageError bad_hosts(const std::string& cause) { return UsageError{"--hosts: " + cause}; }

/// Refuses anything that a launcher would take for a flag, a comment or another line.
bool is_host_name(const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
  };
  return !name.empty() && name.front() != '-' && std::ranges::all_of(name, is_plain);
}

constexpr int most_slots = 1'000'000;

struct HostEntry {
  std::string name;
  /// 0 where none are given.
  int slots = 0;
};

/// From `name` or `name:slots`. `refusal` makes the error for a cause.
template <class Refusal>
HostEntry host_entry(const std::string& item, const Refusal& refusal) {
  const std::size_t colon = item.find(':');
  HostEntry entry{item.substr(0, colon)};
  if (!is_host_name(entry.name)) {
    throw refusal(fmt::format("{} is no host's name; write such as ash or ash:16",
                              entry.name.empty() ? "''" : shown(entry.name)));
  }
  if (colon == std::string::npos) return entry;
  const auto slots = parse_number<std::int64_t>(item.substr(colon + 1)).value_or(0);
  if (slots < 1 || slots > most_slots) {
    throw refusal(fmt::format("the slots in {} are not from 1 to {}", shown(item), most_slots));
  }
  entry.slots = static_cast<int>(slots);
  return entry;
}

std::vector<HostEntry> listed_entries(const std::string& text) {
  std::vector<HostEntry> entries;
  std::set<std::string> seen;
  std::istringstream list(text + ',');
  for (std::string item; std::getline(list >> std::ws, item, ',');) {
    const std::string& name = entries.emplace_back(host_entry(item, bad_hosts)).name;
    if (!seen.insert(name).second) throw bad_hosts(shown(name) + " is there twice");
  }
  return entries;
}

std::vector<HostEntry> entries_in_file(const std::string& path) {
  TextFile file(path, 4096);
  const auto refusal = [&](const std::string& cause) { return file.error(cause); };
  std::vector<HostEntry> entries;
  while (const auto line = file.next_line()) {
    if (file.line_number() > most_slots) throw refusal("the limit is a million lines");
    std::istringstream words(std::string(line->substr(0, line->find('#'))));
    std::string item;
    if (!(words >> item)) continue;
    for (std::string word; words >> word;) {
      if (word.starts_with("slots=")) {
        item += ':' + word.substr(6);
      } else if (word.find('=') == std::string::npos) {
        throw refusal(shown(word) + " follows the host; write ash:16 or ash slots=16");
      }
    }
    entries.push_back(host_entry(item, refusal));
  }
  if (entries.empty()) throw refusal("the file names no host");
  return entries;
}

/// A host that is there several times has the slots of all its entries, or one for each.
HostList merged(const std::vector<HostEntry>& entries, const std::string& origin) {
  HostList hosts;
  std::map<std::string, std::size_t> places;
  const bool has_slots = entries.front().slots > 0;
  for (const auto& [name, slots] : entries) {
    if ((slots > 0) != has_slots)
      throw UsageError(origin + ": give slots for every host or for none");
    const auto [place, is_new] = places.emplace(name, places.size());
    if (is_new) {
      hosts.names.push_back(name);
      hosts.slots.push_back(0);
    }
    int& sum = hosts.slots[place->second];
    sum = std::min(sum + std::max(slots, 1), most_slots);
  }
  if (!has_slots && places.size() == entries.size()) hosts.slots.clear();
  return hosts;
}

}  // namespace

HostList parse_host_list(const std::string& text) {
  return merged(listed_entries(text), "--hosts");
}

HostList read_host_file(const std::string& path) { return merged(entries_in_file(path), path); }

}  // namespace cli
