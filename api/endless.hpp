// A model and its data made ready for an online filter: the outer loop never ends, and the arrays that it runs
// over have yet to arrive.
#pragma once

#include <mote/data.hpp>
#include <mote/dataset.hpp>

#include "frontend/ast.hpp"

namespace mote::api {

// An array that arrives by rows.
struct Stream {
  int declaration = -1;
  // The values in a row, or at most so many in a ragged one.
  std::int64_t width = 1;
  double low = 0;
  double high = 0;
  // The rows that came with the other data.
  DataArray past;
};

struct Endless {
  // It ends with the loop, whose body also records what the model returns.
  ast::File file;
  std::shared_ptr<const Dataset> dataset;
  std::vector<Stream> streams;
  // The row of the loop's first iteration.
  std::int64_t first_row = 0;
};

// Throws if the model cannot run before all its data is known.
Endless make_endless(const ast::File& file, const Data& data);

// One row of an array that was bound as usual, with NaN for what is missing.
std::vector<double> row_of(const DataArray& array, std::int64_t row);

}  // namespace mote::api
