// Reads single rows of an online filter's data from lines of text, by the rules for whole files.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/endless.hpp"

namespace mote::api {

class RowParser {
 public:
  explicit RowParser(const Endless& endless);

  // The values of each stream, or nothing for a line that holds no row.
  std::optional<std::vector<std::vector<double>>> parse(std::string_view line, std::int64_t row);

 private:
  // The streams as a table of one row declares them, and as an object of one row does.
  std::vector<DataDeclaration> as_table_;
  std::vector<DataDeclaration> as_object_;
  std::string header_;
};

}  // namespace mote::api
