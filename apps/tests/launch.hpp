// Runs a bundled program as a user would, and keeps what it printed.
#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

class Apps : public testing::Test {
 protected:
  struct Printed {
    int status;
    std::string out;
    std::string err;
  };

  void SetUp() override { std::filesystem::create_directory(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  /// `command` is a program's name after "rivno-", with its flags. 0 ranks uses no launcher.
  Printed launch(int ranks, const std::string& command, const std::string& before = "") {
    const std::string launcher = ranks > 0 ? RIVNO_MPIEXEC " -n " + std::to_string(ranks) : "";
    const std::string line = "cd '" + folder.string() + "' && " + before + " timeout 120 " +
                             launcher + " '" RIVNO_BIN "'/rivno-" + command + " >out 2>err";
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), read("out"), read("err")};
  }

  nlohmann::json json(int ranks, const std::string& command, const std::string& before = "") {
    const Printed printed = launch(ranks, command + " --json", before);
    EXPECT_EQ(printed.status, 0) << command << ": " << printed.err;
    return nlohmann::json::parse(printed.out);
  }

  nlohmann::json result(int ranks, const std::string& command) {
    return json(ranks, command)["result"];
  }

  std::string read(const std::string& name) {
    return (std::ostringstream() << std::ifstream(folder / name).rdbuf()).str();
  }

  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("rivno-apps-" + std::to_string(getpid()));
};
