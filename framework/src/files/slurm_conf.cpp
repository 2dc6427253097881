// Slurm's topology.conf, for its tree and block plugins.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <iomanip>
#include <map>
#include <numeric>
#include <sstream>
#include <utility>

#include "topology_file.hpp"

namespace rivno::detail {
namespace {

using Names = std::vector<std::string>;

std::string cited(std::string_view word) {
  std::string text(word.substr(0, 64));
  std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return "'" + text + "'";
}

std::string lowered(std::string text) {
  for (char& letter : text) letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::size_t conf_number(std::string_view text) {
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw BadTopology(cited(text) + " is not a number from 0 to 4294967295");
  }
  return value;
}

// Commas inside brackets do not divide.
std::vector<std::string_view> conf_items(std::string_view list) {
  std::vector<std::string_view> items;
  bool inside = false;
  for (std::size_t begin = 0, at = 0; at <= list.size(); ++at) {
    if (at < list.size() && (list[at] == '[' || list[at] == ']')) {
      if (std::exchange(inside, !inside) == (list[at] == '[')) break;
    } else if (!inside && (at == list.size() || list[at] == ',')) {
      if (at > begin) items.push_back(list.substr(begin, at - begin));
      if (at == list.size()) return items;
      begin = at + 1;
    }
  }
  throw BadTopology("the brackets in " + cited(list) + " do not match");
}

/// Expands lists such as `rack[1-2]n[01-04,09],login`, to a limit for the whole file.
class HostLists {
 public:
  Names expand(std::string_view list) {
    Names names;
    for (const std::string_view item : conf_items(list)) {
      if (item.size() > 1 << 16 || std::ranges::count(item, '[') > 8) {
        throw BadTopology(cited(item) + " is too long");
      }
      add("", item, names);
    }
    return names;
  }

 private:
  void add(std::string name, std::string_view rest, Names& names) {
    const std::size_t open = rest.find('[');
    name += rest.substr(0, open);
    if (name.size() > 255) throw BadTopology(cited(name) + " is too long");
    if (open == std::string_view::npos) {
      if (++count_ > 1'000'000) throw BadTopology("the file is over the limit of a million names");
      return names.push_back(std::move(name));
    }
    const std::size_t close = rest.find(']');
    const auto ranges = conf_items(rest.substr(open + 1, close - open - 1));
    if (ranges.empty()) throw BadTopology("the brackets after " + cited(name) + " are empty");
    for (const std::string_view range : ranges) {
      const std::string_view low = range.substr(0, range.find('-'));
      const std::size_t first = conf_number(low);
      const std::size_t last = low == range ? first : conf_number(range.substr(low.size() + 1));
      if (last < first) throw BadTopology("the range " + cited(range) + " runs backwards");
      for (std::size_t number = first; number <= last; ++number) {
        std::string digits = std::to_string(number);
        digits.insert(0, low.size() - std::min(low.size(), digits.size()), '0');
        add(name + digits, rest.substr(close + 1), names);
      }
    }
  }

  int count_ = 0;
};

/// A switch or a block.
struct Switch {
  std::string name;
  Names nodes;
  Names children;
};

class SlurmConf {
 public:
  void add_line(const std::string& line) {
    std::map<std::string, std::string> values = settings(line);
    if (values.empty()) return;
    if (values.contains("blocksizes")) {
      for (const auto size : conf_items(values["blocksizes"])) sizes_.push_back(conf_number(size));
      return;
    }
    // `scontrol show topology` gives each switch's level, and all the nodes below an upper one.
    if (values.contains("level") && values.contains("switches")) values.erase("nodes");
    const bool is_block = values.contains("blockname");
    Switch next{values[is_block ? "blockname" : "switchname"], lists_.expand(values["nodes"]),
                lists_.expand(values["switches"])};
    if (next.name.empty()) throw BadTopology("it needs a SwitchName or a BlockName");
    if (!is_block && next.nodes.empty() && next.children.empty()) {
      throw BadTopology(cited(next.name) + " needs Nodes or Switches");
    }
    if (!numbers_.emplace(next.name, switches_.size()).second) {
      throw BadTopology(cited(next.name) + " is defined twice");
    }
    switches_.push_back(std::move(next));
  }

  // In a fat tree a switch has several parents, so a level's groups are the switches that are
  // joined at or below that height.
  std::vector<Address> addresses(const Names& hosts, const Names& nodes) {
    if (switches_.empty()) throw BadTopology("it defines no switch and no block");
    groups_.resize(switches_.size());
    std::iota(groups_.begin(), groups_.end(), 0);
    const std::vector<int> leaves = leaves_of(hosts, nodes);
    std::vector<Address> all(hosts.size());
    const auto add_level = [&] {
      for (std::size_t rank = 0; rank < all.size(); ++rank) {
        all[rank].insert(all[rank].begin(), group(leaves[rank]));
      }
    };
    for (const std::vector<int>& level : by_height()) {
      for (const int parent : level) {
        for (const std::string& child : switches_[parent].children) join(parent, numbers_[child]);
      }
      add_level();
    }
    for (std::size_t level = 1; level < std::min(sizes_.size(), most_levels); ++level) {
      const auto blocks =
          std::max<std::size_t>(1, sizes_[level] / std::max<std::size_t>(sizes_[0], 1));
      for (std::size_t i = 0; i < groups_.size(); ++i) join(int(i), int(i - i % blocks));
      add_level();
    }
    return all;
  }

 private:
  static constexpr std::size_t most_levels = 32;

  static std::map<std::string, std::string> settings(const std::string& line) {
    static const Names known{"switchname", "switches",   "nodes", "linkspeed",
                             "blockname",  "blocksizes", "level"};
    std::map<std::string, std::string> values;
    std::istringstream words(line);
    for (std::string key; std::getline(words >> std::ws, key, '=');) {
      key.erase(key.find_last_not_of(" \t") + 1);
      if (std::ranges::count(known, lowered(key)) == 0) {
        throw BadTopology(cited(key) +
                          " is not SwitchName, Switches, Nodes, LinkSpeed, BlockName " +
                          "or BlockSizes; the file must be a topology.conf or a net.json");
      }
      if (values.contains(lowered(key))) throw BadTopology(key + " is given twice");
      if (!(words >> std::quoted(values[lowered(key)]))) throw BadTopology(key + " has no value");
    }
    return values;
  }

  // A node on several leaves joins them.
  std::vector<int> leaves_of(const Names& hosts, const Names& nodes) {
    std::map<std::string, int> homes;
    for (int leaf = 0; leaf < std::ssize(switches_); ++leaf) {
      for (const std::string& node : switches_[leaf].nodes) {
        join(leaf, homes.emplace(lowered(node), leaf).first->second);
      }
    }
    std::vector<int> leaves;
    for (const std::string& host : hosts) {
      auto home = nodes.empty() ? homes.end() : homes.find(lowered(nodes[leaves.size()]));
      if (home == homes.end()) home = homes.find(lowered(host));
      if (home == homes.end()) home = homes.find(lowered(host.substr(0, host.find('.'))));
      if (home == homes.end()) {
        throw BadTopology("its Nodes do not include " + cited(host) + ", the host of rank " +
                          std::to_string(leaves.size()));
      }
      leaves.push_back(home->second);
    }
    return leaves;
  }

  [[nodiscard]] std::vector<std::vector<int>> by_height() const {
    std::vector<std::vector<int>> levels;
    std::vector<std::size_t> heights(switches_.size(), SIZE_MAX);
    const auto is_lower = [&](const std::string& name) {
      if (!numbers_.contains(name))
        throw BadTopology("the switch " + cited(name) + " is not defined");
      return heights[numbers_.at(name)] < levels.size();
    };
    while (std::ranges::count(heights, SIZE_MAX) > 0) {
      std::vector<int> level;
      for (int i = 0; i < std::ssize(switches_); ++i) {
        if (heights[i] < SIZE_MAX || !std::ranges::all_of(switches_[i].children, is_lower))
          continue;
        heights[i] = levels.size();
        level.push_back(i);
      }
      if (levels.size() == most_levels) {
        throw BadTopology("its switches are their own children, or over 32 levels deep");
      }
      levels.push_back(std::move(level));
    }
    return levels;
  }

  int group(int member) {
    while (groups_[member] != member) member = groups_[member] = groups_[groups_[member]];
    return member;
  }

  void join(int a, int b) {
    const int into = group(b);
    groups_[group(a)] = into;
  }

  HostLists lists_;
  std::vector<Switch> switches_;
  std::map<std::string, int> numbers_;
  std::vector<std::size_t> sizes_;
  std::vector<int> groups_;
};

}  // namespace

Names expand_slurm_hosts(std::string_view list) { return HostLists().expand(list); }

std::vector<Address> parse_slurm_conf(std::string_view text, const Names& hosts,
                                      const Names& nodes) {
  SlurmConf conf;
  // The empty line ends a last one that asks to be continued.
  std::istringstream lines(std::string(text) + "\n\n");
  std::string whole;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line.erase(std::min(line.find('#'), line.size()));
    whole += line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.ends_with('\\')) {
      whole.pop_back();
      continue;
    }
    try {
      conf.add_line(std::exchange(whole, {}));
    } catch (const BadTopology& error) {
      throw BadTopology("line " + std::to_string(number) + ": " + error.what());
    }
  }
  return conf.addresses(hosts, nodes);
}

}  // namespace rivno::detail
