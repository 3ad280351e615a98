// Finds the statements that a query names, and puts probes before them.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "frontend/ast.hpp"
#include "ir/program.hpp"

namespace mote::analysis {

// Those of the constants, the functions, the model and the guide, at any depth.
void for_each_statement(const ast::File& file, const std::function<void(const ast::Statement&)>& visit);

// The sites that have this address. With its indices left out or written as names, it stands for all of them,
// and `indices` is then empty. Throws if there are none.
struct AddressMatch {
  int site;
  std::optional<std::vector<std::int64_t>> indices;
};
std::vector<AddressMatch> sites_at(const ir::Program& program, const std::string& address);

// The first statement on a line, or those of the model that have an address; of the guide if the model has none.
std::set<const ast::Statement*> statements_at(const ast::File& file, const ir::Program& program, const std::string& at);

// The file with, before each of these statements, a probe of each expression that `probes` gives for it.
ast::File with_probes(ast::File file, const std::set<const ast::Statement*>& statements,
                      const std::function<std::vector<ast::Expr>(const ast::Statement&)>& probes);

}  // namespace mote::analysis
