// Checks on the names in a file, which hold for code that is never lowered too.
#pragma once

#include "ir/lowering/routines.hpp"

namespace mote::ir {

// Throws for an unknown name, a cycle of calls, an assignment to data, or data that nothing reads.
void check_names(const ast::File& file, const Routines& routines);

}  // namespace mote::ir
