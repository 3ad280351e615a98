// Values that come from no file: defaults, `--set` text and arrays in memory.
#pragma once

#include <mote/data.hpp>
#include <string>

#include "io/column.hpp"

namespace mote::io {

Column read_literal(const DataDeclaration& declaration, const DataLiteral& literal);
// Text that is a list, such as `[[1, NA], [3, 4]]`, or else one value.
Column read_override(const DataDeclaration& declaration, const std::string& text);
Column read_override(const DataDeclaration& declaration, const Values& values);

}  // namespace mote::io
