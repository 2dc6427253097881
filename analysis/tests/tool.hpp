// Runs bin/rivno as a user would.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "tests/shell.hpp"

class Tool : public Shell {
 protected:
  Printed rivno(const std::string& arguments) {
    return shell("timeout 120 '" RIVNO_TOOL "' " + arguments);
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
};
