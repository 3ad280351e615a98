// `every`: puts the rows of a table in order on a regular step, and adds the absent ones as missing values.
#pragma once

#include <vector>

#include "io/column.hpp"

namespace mote::io {

// The table of the column at `key` is the rest of its CSV file, or the arrays of its source with the same first size.
// `columns` has one entry for each declaration.
void regularise(const std::vector<const DataDeclaration*>& declarations, std::vector<Column>& columns, std::size_t key);

}  // namespace mote::io
