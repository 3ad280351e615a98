// The values that decide one run of a program: its draws, and the sizes and data that were not given.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/flow.hpp"

namespace mote::analysis {

struct Input {
  enum class Source : std::uint8_t { size, row_start, datum, unnamed, draw };
  Source source = Source::draw;
  // A size's id, the declaration of a row start or datum, a table that has none, or a draw's Event::family.
  int id = none;
  // A table's flat index; or those of the address, and then the element of a vector.
  std::vector<std::int64_t> indices;

  auto operator<=>(const Input&) const = default;
};

using Assignment = std::map<Input, double>;

// The input that an element of a table without values is.
inline Input element_input(const ir::Program& program, int table, std::int64_t index) {
  const ir::Table& source = program.tables[table];
  if (source.data < 0) return {Input::Source::unnamed, table, {index}};
  return {source.kind == ir::Table::Kind::row_starts ? Input::Source::row_start : Input::Source::datum,
          source.data,
          {index}};
}

}  // namespace mote::analysis
