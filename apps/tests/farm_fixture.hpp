// Runs rivno-farm on the file `jobs`, and reads its log.
#pragma once

#include <csignal>
#include <map>
#include <vector>

#include "launch.hpp"

class Farm : public Apps {
 protected:
  using Record = nlohmann::json;

  /// Returns the counts: succeeded, failed and skipped.
  std::vector<int> farm(int ranks, const std::string& flags, const std::string& before = "") {
    const Printed printed = launch(ranks, "farm jobs --log=log --json " + flags, before);
    const Record counts = Record::parse(printed.out)["result"];
    EXPECT_EQ(printed.status, counts["failed"] > 0 ? 1 : 0) << printed.err;
    return {counts["succeeded"], counts["failed"], counts["skipped"]};
  }

  /// By line of the jobs file. It throws unless every line of the log is whole.
  std::map<int, Record> records() {
    std::map<int, Record> found;
    std::istringstream log(read("log"));
    for (std::string line; std::getline(log, line);) {
      const Record record = Record::parse(line);
      if (record.contains("line")) found[record["line"]] = record;
    }
    return found;
  }

  static std::string until(const std::string& condition) {
    return "for _ in $(seq 3000); do " + condition + " && break; sleep 0.02; done; " + condition;
  }

  /// Starts a child, and a grandchild that is an orphan in another session.
  const std::string start_descendants =
      "sleep 100 & echo $$ $! >>pids; (setsid sleep 100 & echo $! >>pids)";

  void expect_descendants_gone(int count) {
    std::istringstream pids(read("pids"));
    for (pid_t pid = 0; pids >> pid; --count) EXPECT_NE(kill(pid, 0), 0) << pid << " lives";
    EXPECT_EQ(count, 0);
  }
};
