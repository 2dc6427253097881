// The files of --topology.
#include "files/topology_file.hpp"

#include <gmock/gmock.h>

namespace rivno::detail {
namespace {

// For each host, the number of levels at which it is apart from the first.
std::vector<int> levels_apart(const std::string& conf, const std::vector<std::string>& hosts) {
  const std::vector<Address> all = parse_topology(conf, hosts).switches;
  std::vector<int> apart;
  apart.reserve(all.size());
  for (const Address& own : all) {
    apart.push_back(static_cast<int>(own.end() - std::ranges::mismatch(own, all.front()).in1));
  }
  return apart;
}

TEST(NetworkTopology, IsAGraphAsTheToolWritesItOrAsItIsTyped) {
  for (
      const char* text :
      {R"({"format": "rivno-network", "version": 1, "nodes": 3, "links": [[0,2],[1,2]], "cost": 5})",
       "\xEF\xBB\xBF\r\n// A path.\r\n{\"links\": [[2, 1], [0, 2], [2.0, 0]], \"nodes\": 3}\r\n"}) {
    EXPECT_EQ(parse_topology(text, {"a", "b", "c"}).links, (Links{{2}, {2}, {0, 1}}));
  }
}

TEST(NetworkTopology, IsATreeOfSwitchesInWhichOneMayHaveSeveralParents) {
  const std::string conf =
      "# Two pods.\r\n"
      "SwitchName=top Switches=spine[0-2]\r\n"
      "switchname=leaf0 NODES=n[08-10,12],login LinkSpeed=100  # The first.\r\n"
      "SwitchName = leaf1 \\\r\n  Nodes=\"r[1-2]n[1-3]x\"\r\n\r\n"
      "SwitchName=leaf2\tNodes=n11\r\n"
      "SwitchName=spine0 Switches=leaf[0-1]\r\n"
      "SwitchName=spine1 Switches=leaf1,leaf0\r\n"
      "SwitchName=spine2 Switches=leaf2\r\n"
      "SwitchName=island Nodes=far";
  EXPECT_THAT(levels_apart(conf, {"n08", "N12.example.org", "login", "r2n3x", "n11", "far"}),
              testing::ElementsAre(0, 0, 0, 1, 2, 3));
}

TEST(NetworkTopology, IsWhatScontrolShows) {
  const std::string shown =
      "SwitchName=s0 Level=0 LinkSpeed=1 Nodes=n[1-2]\n"
      "SwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[3-4]\n"
      "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-4] Switches=s[0-1]\n";
  EXPECT_THAT(levels_apart(shown, {"n1", "n2", "n3"}), testing::ElementsAre(0, 0, 1));
}

TEST(NetworkTopology, IsBlocksThatTheirSizesGroup) {
  const std::string conf =
      "BlockName=a Nodes=n[0-1]\nBlockName=b Nodes=n[2-3]\nBlockName=c Nodes=n[4-5]\n"
      "BlockName=d Nodes=n[6-7]\nBlockSizes=2,4\n";
  EXPECT_THAT(levels_apart(conf, {"n0", "n1", "n3", "n4", "n7"}),
              testing::ElementsAre(0, 0, 1, 2, 2));
}

TEST(NetworkTopology, ThatIsBadIsRefusedWithTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {" \n", "it is empty"},
           {std::string("\xFF\xFE{\0", 4), "save it as UTF-8"},
           {"{\"nodes\": 3,\n}", "not valid JSON: parse error at line 2"},
           {"[[0, 1]]", "it needs a count and pairs"},
           {R"({"format": "rivno-flows"})", "its format is not rivno-network"},
           {R"({"version": 2, "nodes": 3, "links": []})", "its version is not 1"},
           {R"({"nodes": 4, "links": []})", "it has 4 nodes, but the job has 3 ranks"},
           {R"({"nodes": 3, "links": [[1, 2], [2, 3]]})", "link number 2 is not a pair"},
           {R"({"nodes": 3, "links": [[1, 1]]})", "link number 1 is not a pair"},
           {R"({"nodes": 3, "links": [[0, 1.5]]})", "link number 1 is not a pair"},
           {R"({"nodes": 3, "links": [[0, 2]]})", "from rank 0 to rank 1"},
           {"# Nothing.", "no switch"},
           {"\nInclude more.conf", "line 2: 'Include more.conf' is not SwitchName"},
           {"SwitchName=s", "needs Nodes or Switches"},
           {"SwitchName=s Nodes=", "Nodes has no value"},
           {"Nodes=n[1-3]", "needs a SwitchName"},
           {"SwitchName=s Nodes=n[1-3", "do not match"},
           {"SwitchName=s Nodes=n]1[", "do not match"},
           {"SwitchName=s Nodes=n[3-1]", "runs backwards"},
           {"SwitchName=s Nodes=n[a-c]", "'a' is not a number"},
           {"SwitchName=s Nodes=n[0-4000000000]", "a million names"},
           {"SwitchName=s Nodes=n[01-03]", "do not include 'n1', the host of rank 0"},
           {"SwitchName=s Nodes=n[1-3]\nSwitchName=s Nodes=m", "defined twice"},
           {"SwitchName=s Nodes=n[1-3]\nSwitchName=t Switches=s,u", "'u' is not defined"},
           {"SwitchName=s Nodes=n[1-3]\nSwitchName=t Switches=s,t", "their own children"}}) {
    const auto parse = [&own = text] { parse_topology(own, {"n1", "n2", "n3"}); };
    EXPECT_THAT(parse, testing::ThrowsMessage<BadTopology>(testing::HasSubstr(cause))) << text;
  }
}

}  // namespace
}  // namespace rivno::detail
