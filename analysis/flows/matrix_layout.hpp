// Finds the matrix in a CSV table, among its title, labels and empty margins.
#pragma once

#include "csv.hpp"

namespace flows {

/// Whether the first row and the first column are labels.
struct Headers {
  bool row;
  bool column;
};

/// Drops the title and the empty margins of a table, which must have rows. Refuses labels that
/// contradict the order of the ranks.
Headers trim_to_matrix(CsvTable& table);

}  // namespace flows
