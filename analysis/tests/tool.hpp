// Runs bin/rivno as a user would, and keeps what it printed.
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

class Tool : public testing::Test {
 protected:
  struct Printed {
    int status;
    std::string out;
    std::string err;
  };

  void SetUp() override { std::filesystem::create_directory(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  Printed rivno(const std::string& arguments) {
    const std::string line =
        "cd '" + folder.string() + "' && timeout 120 '" RIVNO_TOOL "' " + arguments + " >out 2>err";
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), read("out"), read("err")};
  }

  nlohmann::json simulate(const std::string& flags) {
    const Printed printed = rivno("simulate --json " + flags);
    EXPECT_EQ(printed.status, 0) << flags;
    EXPECT_EQ(printed.err, "") << flags;
    return nlohmann::json::parse(printed.out);
  }

  double figure(const std::string& name, const std::string& flags) {
    return simulate(flags)["run"][name];
  }

  void expect_refusal(const std::string& arguments, const std::string& cause) {
    const Printed printed = rivno(arguments);
    EXPECT_EQ(printed.status, 2) << arguments;
    EXPECT_EQ(printed.out, "") << arguments;
    EXPECT_THAT(printed.err, testing::HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(printed.err, '\n'), 1) << printed.err;
  }

  /// Writes platform.xml: the sample, with the text from `first` up to `last` replaced.
  void write_platform(const std::string& first = "", const std::string& last = "",
                      const std::string& instead = "") {
    std::string text = read(RIVNO_PLATFORM);
    const std::size_t begin = text.find(first);
    std::ofstream(folder / "platform.xml")
        << text.replace(begin, text.find(last, begin) - begin, instead);
  }

  std::string read(const std::string& name) {
    return (std::ostringstream() << std::ifstream(folder / name).rdbuf()).str();
  }

  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("rivno-tool-" + std::to_string(getpid()));
};
