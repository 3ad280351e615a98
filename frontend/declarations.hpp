// The grammar of `data` declarations, and those that an `observe` without a value implies.
#pragma once

#include <vector>

#include "frontend/constants.hpp"
#include "frontend/cursor.hpp"

namespace mote::frontend {

// A declaration whose expressions wait for the file's constants, which may come after it.
struct WrittenDeclaration {
  DataDeclaration declaration;
  std::vector<ast::Expr> sizes;
  ast::Expr low;
  ast::Expr high;
  ast::Expr default_value;
  ast::Expr every;
};

WrittenDeclaration read_data_declaration(Cursor& cursor);

void add_free_names(const WrittenDeclaration& written, Names& names);

DataDeclaration resolve(const WrittenDeclaration& written, const Constants& constants);

void add_implicit_data(ast::File& file);

}  // namespace mote::frontend
