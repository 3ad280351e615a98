// Answers the endpoints of `mote query`.
#pragma once

#include <mote/query.hpp>

#include "frontend/ast.hpp"
#include "ir/lower.hpp"

namespace mote::analysis {

QueryResult answer(const ast::File& file, const ir::LowerOptions& options, const Query& query);

}  // namespace mote::analysis
