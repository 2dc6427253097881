#include "hosts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>
#include <sstream>

#include "numbers.hpp"
#include "text_file.hpp"

namespace place {
namespace {

cli::UsageError bad_hosts(const std::string& cause) { return cli::UsageError{"--hosts: " + cause}; }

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
                              entry.name.empty() ? "''" : cli::shown(entry.name)));
  }
  if (colon == std::string::npos) return entry;
  const auto slots = cli::parse_number<std::int64_t>(item.substr(colon + 1)).value_or(0);
  if (slots < 1 || slots > most_slots) {
    throw refusal(
        fmt::format("the slots in {} are not from 1 to {}", cli::shown(item), most_slots));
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
    if (!seen.insert(name).second) throw bad_hosts(cli::shown(name) + " is there twice");
  }
  return entries;
}

/// Reads a host file as MPICH, Open MPI and the batch systems write it.
std::vector<HostEntry> entries_in_file(const std::string& path) {
  cli::TextFile file(path, 4096);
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
        throw refusal(cli::shown(word) + " follows the host; write ash:16 or ash slots=16");
      }
    }
    entries.push_back(host_entry(item, refusal));
  }
  if (entries.empty()) throw refusal("the file names no host");
  return entries;
}

/// A host that is there several times has the slots of all its entries, or one for each.
Hosts merged(const std::vector<HostEntry>& entries) {
  Hosts hosts;
  std::map<std::string, std::size_t> places;
  const bool has_slots = entries.front().slots > 0;
  for (const auto& [name, slots] : entries) {
    if ((slots > 0) != has_slots) throw bad_hosts("give slots for every host or for none");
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

Hosts parse_hosts(const std::string& text, int ranks) {
  Hosts hosts;
  if (const auto count = cli::parse_number<double>(text)) {
    if (!(*count >= 1 && *count <= ranks) || *count != static_cast<int>(*count)) {
      throw bad_hosts(
          fmt::format("{} is not a whole number from 1 to the {} ranks", cli::shown(text), ranks));
    }
    for (int host = 0; host < *count; ++host) hosts.names.push_back(fmt::format("host{}", host));
  } else if (std::error_code ignored; text.find('/') != std::string::npos ||
                                      std::filesystem::is_regular_file(text, ignored)) {
    hosts = merged(entries_in_file(text));
    hosts.file = text;
  } else {
    hosts = merged(listed_entries(text));
    // A mistyped file name would otherwise put every rank on a host of that name.
    if (hosts.names.size() == 1 && hosts.slots.empty()) {
      throw bad_hosts(fmt::format("there is no file {}; for one host, write {}:{}",
                                  cli::shown(text), text, ranks));
    }
  }
  if (hosts.slots.empty()) {
    const int count = std::min(static_cast<int>(hosts.names.size()), ranks);
    hosts.names.resize(count);
    for (int host = 0; host < count; ++host)
      hosts.slots.push_back((ranks + count - 1 - host) / count);
  }
  const auto slots = std::reduce(hosts.slots.begin(), hosts.slots.end(), std::int64_t{0});
  if (slots < ranks) {
    throw bad_hosts(fmt::format("{} slots are too few for {} ranks", slots, ranks));
  }
  return hosts;
}

}  // namespace place
