// Text to a syntax tree. Every fault is an Error that points at its place.
#pragma once

#include "frontend/ast.hpp"

namespace mote::frontend {

ast::File parse_file(const std::shared_ptr<const Source>& source);
ast::Expr parse_expression(const std::shared_ptr<const Source>& source);

}  // namespace mote::frontend
