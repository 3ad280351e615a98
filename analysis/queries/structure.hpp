// A program's random variables, and the graph of their dependencies.
#pragma once

#include <mote/query.hpp>

#include "frontend/ast.hpp"
#include "ir/program.hpp"

namespace mote::analysis {

// `file` is what the program was lowered from.
std::vector<RandomVariable> random_variables(const ast::File& file, const ir::Program& program);
Graph dependency_graph(const ast::File& file, const ir::Program& program);
std::vector<Call> call_graph(const ir::Program& program);

}  // namespace mote::analysis
