// Gives columns the number of dimensions that their declarations ask for.
#pragma once

#include <vector>

#include "io/column.hpp"

namespace mote::io {

// The columns of one file that a declaration lists after `from`, side by side.
Column join_columns(const DataDeclaration& declaration, const std::vector<const Column*>& parts);

// Sets the shape from the lengths of the lists, and refuses lists that are nested or sized otherwise.
void settle_shape(const DataDeclaration& declaration, Column& column);

// The shape of values that no declaration describes: ragged rows at depth 2, and else a block.
void settle_shape(Column& column);

}  // namespace mote::io
