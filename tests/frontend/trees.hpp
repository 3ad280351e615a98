// Parses text for the tests, and prints trees with every grouping made explicit.
#pragma once

#include <string>

#include "frontend/parser.hpp"

namespace mote::frontend {

ast::File parsed(const std::string& text);
ast::Expr parsed_expression(const std::string& text);

// Expressions are printed in the language's own syntax, and blocks in braces.
std::string show(const ast::Expr& expression);
std::string show(const ast::Block& block);

// "LINE:COLUMN message", or "accepted".
std::string refusal(const std::string& text);

}  // namespace mote::frontend
