// A CSV file as rows of cells, whichever separator it has.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "command_line.hpp"

namespace flows {

struct Row {
  int line;
  /// Without their quotes and outer spaces. They point into the file's text.
  std::vector<std::string_view> cells;
};

struct CsvTable {
  std::string path;
  char separator = ',';
  /// Without blank lines, and comments that begin with '#'.
  std::vector<Row> rows;

  [[nodiscard]] cli::UsageError error(int line, std::string_view cause) const;
};

CsvTable parse_csv(std::string_view text, const std::string& path);

}  // namespace flows
