// rivno flows, and the reading of traces and of matrices as people save them.
#include "tool.hpp"

namespace {

class Flows : public Tool {
 protected:
  void save(const std::string& text) { write("in", text); }

  void expect_matrix(const std::string& text, const std::string& clean) {
    save(text);
    const Printed printed = rivno("flows in --csv");
    EXPECT_EQ(printed.out, clean) << text << printed.err;
  }

  void expect_cause(const std::string& text, const std::string& cause) {
    SCOPED_TRACE(text);
    save(text);
    expect_refusal("flows in --csv", cause);
  }

  /// Three ranks, of which only the first sends.
  static std::string trace_with(const std::string& direct, const std::string& collective = "") {
    const auto rank = [](const std::string& one, const std::string& other) {
      return R"({"step_nanoseconds":1000,"point_to_point":{"to":[)" + one +
             R"(],"sent":[1]},"collective":{"to":[)" + other + R"(],"sent":[2]}})";
    };
    return R"({"format":"rivno-flows","version":1,"ranks":[)" + rank(direct, collective) + ',' +
           rank("", "") + ',' + rank("", "") + "]}";
  }
};

TEST_F(Flows, ReadsAMatrixHoweverItIsSaved) {
  for (const char* text : {
           "0,1500,2.5\n7,0,0\n0,0,0",
           "\uFEFF0,1500,2.5\r\n7,0,0\r\n0,0,0\r\n\r\n\r\n",
           "0,1500,2.5\r7,0,0\r0,0,0\r",
           ",1500,2.5\n7,,\n,,\n",
           ",1500,2.5\n7,,\n,,\n,,\n,,\n",
           "0,1500,2.5,\n7,0,0,\n0,0,0,\n",
           "0;1500;2,5\n7;0;0\n0;0;0\n",
           "sep=;\n0;1.500;2,5\n7;0;0\n0;0;0\n",
           "0;1\u00A0500;2,5\n7;0;0\n0;0;0\n",
           "\t1,5E+03\t2,5\n7\t\t\n\t\t\n",
           "# bytes\n  0 1500 2.5 \n  7    0   0\n  0    0   0\n",
           "0, 1.5e3, 2.5\n7, 0, 0\n0, 0, 0\n",
           "\"0\",\"1,500\",\"2.5\"\n\"7\",\"\",\"\"\n0,0,0\n",
           "a,b,c\n0,1500,2.5\n7,0,0\n,,\n",
           "0,1,2\n0,1500,2.5\n7,0,0\n0,0,0\n",
           "a,0,1500,2.5\nb,7,0,0\nc,0,0,0\n",
           "1,0,1500,2.5\n2,7,0,0\n3,0,0,0\n",
           "a,b,c\na,0,1500,2.5\nb,7,0,0\nc,0,0,0\n",
           ";0;1;2\n0;;1500;2,5\n1;7;;\n2;;;\n",
           ",00,01,02\n0.0,,1500,2.5\n1.0,7,,\n2.0,,,\n",
           ",summit0,summit1,summit2\nsummit0,,1500,2.5\nsummit1,7,,\nsummit2,,,\n",
           ",1,2,3\n1,0,1500,2.5\n2,7,0,0\n3,0,0,0\n",
           "from/to,1,2,3\n1,,1500,2.5\n2,7,,\n3,,,\n",
           "Bytes;;;;\n;;;;\n\"from;\n\"\"to\"\"\";a;b;c;\na;;1500;2,5;\nb;7;;;\nc;;;;\n;;;;\n",
           "Bytes,,\n,,\n0,1500,2.5\n7,0,0\n,,\n",
       }) {
    expect_matrix(text, "0,1500,2.5\n7,0,0\n0,0,0\n");
  }
}

TEST_F(Flows, DoesNotTakeTrafficForLabels) {
  expect_matrix("5", "5\n");
  expect_matrix("0,1,2\n1,0,1\n2,1,0\n", "0,1,2\n1,0,1\n2,1,0\n");
  expect_matrix(",5,7\n5,,0\n7,0,\n", "0,5,7\n5,0,0\n7,0,0\n");
  expect_matrix(",,\n1,,\n,2,\n", "0,0,0\n1,0,0\n0,2,0\n");
  expect_matrix("a,,\nb,3,\n", "0,0\n3,0\n");
  expect_matrix("0,1.500\n0,0\n", "0,1.5\n0,0\n");
}

TEST_F(Flows, NamesWhatIsWrongWithAMatrix) {
  expect_cause("\n", "no matrix");
  expect_cause("0,1\n1\n", "in:2: this row has 1 cells");
  expect_cause("0,5,2\n1,0,3\n", "not square");
  expect_cause("0,-1\n1,0\n", "in:1: column 2 has '-1'");
  expect_cause("0,nan\n1,0\n", "'nan'");
  expect_cause("0,1\n1e99,0\n", "in:2: column 1 has '1e99'");
  expect_cause("x,1\n1,0\n", "'x'");
  expect_cause("0,\"1\n1,0\n", "never closed");
  expect_cause("0;1,500\n7;0\n", "'1,500' may have decimals or thousands");
  expect_cause("0;1,5\n7.5;0\n", "decimal mark");
  expect_cause(",1,2\n1,,1\n2,1,\n", "may be labels or traffic");
  expect_cause(",a,b\nb,1,0\na,0,2\n", "different orders");
  expect_cause(";0;1;3\n0;;500;\n1;;;700\n3;900;;\n", "may be labels or traffic");
  expect_cause(";0;2;1\n0;0;5;0\n1;0;0;7\n2;9;0;0\n", "out of order");
  expect_cause(",1,2,3\n0,500,,\n1,,700,\n2,,,900\n", "column '1' stands where row '0' does");
  expect_cause(",a,b,All\na,0,5,5\nb,3,0,3\nAll,3,5,8\n", "in:4: the last row and column are sums");
  expect_cause("rank,2,1\n2,0,5\n1,6,0\n", "out of order");
  expect_cause(",a,b,Total\na,0,1,1\nb,2,0,2\nTotal,2,1,3\n", "'Total' is a sum");
  expect_cause(std::string("\xFF\xFE\x30\0", 4), "save it as UTF-8");
  save("0,1\n1,0\n");
  expect_refusal("flows in --kinds=collective", "needs a trace");
  expect_refusal("flows in --csv --messages", "needs a trace");
}

TEST_F(Flows, AddsUpTheKindsOfATrace) {
  expect_matrix("\xEF\xBB\xBF" + trace_with("[0,1,5000000000,1]", "[1,2,30,4]"),
                "5000000000,5000000030,30\n0,0,0\n0,0,0\n");
  const auto summary = nlohmann::json::parse(rivno("flows in --json").out);
  EXPECT_EQ(summary["point_to_point_bytes"], 1e10);
  EXPECT_EQ(summary["collective_messages"], 8);
  EXPECT_EQ(summary["heaviest"].dump(),
            R"([{"bytes":5000000030,"from":0,"to":1},{"bytes":30,"from":0,"to":2}])");
}

TEST_F(Flows, RefusesADamagedTrace) {
  expect_cause(R"({"format":"rivno-flows","version":2})", "version 2");
  expect_cause(R"({"format":"rivno-flows","version":1,"ranks":[]})", "ranks must have 1 or more");
  expect_cause(R"({"format":"rivno-flows","version":1,"ranks":[1]})", "ranks[0] must be an object");
  expect_cause(R"({"format":"rivno-flows","version":1,"ranks":[{}]})",
               "ranks[0].step_nanoseconds is missing");
  expect_cause(trace_with("").substr(0, 80), "cut short");
  expect_cause(trace_with("[1,3,1,1]"), "to[0][1] must be a whole number from 0 to 2");
  expect_cause(trace_with("[1,2,1,1],[2,2,1,1]"), "out of order");
  expect_cause(trace_with("[1,1,-1,1]"), "to[0][2] must be a number from 0");
  expect_cause(trace_with("[1,1,1]"), "[first, last, bytes, messages]");
}

TEST_F(Flows, WritesAPageWithTheDataAndKeepsItsInput) {
  std::ofstream(folder / "<b>.json") << trace_with("[1,2,123456,7]");
  EXPECT_EQ(rivno("flows '<b>.json' -o page.html").status, 0);
  EXPECT_THAT(read("page.html"), testing::HasSubstr("[1,2,123456,7]"));
  EXPECT_THAT(read("page.html"), testing::Not(testing::HasSubstr("<b>.json")));
  expect_refusal("flows '<b>.json' -o './<b>.json'", "an input too");
}

}  // namespace
