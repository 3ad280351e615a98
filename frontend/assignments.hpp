// The grammar of the statements that start with a target or a call: declarations, assignments and draws.
#pragma once

#include "frontend/cursor.hpp"

namespace mote::frontend {

// Adds one such statement to `block`, or several where its form stands for several.
void read_assignment(Cursor& cursor, ast::Block& block);

void append(ast::Block& block, ast::Statement statement);

}  // namespace mote::frontend
