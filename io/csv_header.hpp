// Finds the header of a CSV file. The model names its columns, so the header is the row that has them, and that
// settles the separator.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/column.hpp"
#include "io/csv_rows.hpp"

namespace mote::io {

struct CsvHeader {
  struct Match {
    const Request* request;
    std::size_t cell;
  };
  // Under a header of one cell this is a byte that text does not hold, so that a row such as `1,5` is one cell.
  char separator = ',';
  std::uint32_t line = 0;
  std::vector<std::string> names;
  // In the order of the cells.
  std::vector<Match> matches;
  CsvText body;
  std::size_t named_columns = 0;
  // Up to the last name; a row may leave out the cells after it.
  std::size_t least_cells = 0;
};

// Throws if no row has a requested name, or if the header has one twice.
CsvHeader find_header(const std::string& file, std::string_view text, const std::set<Request>& requests);

}  // namespace mote::io
