// Reads Stan's expressions, with the precedence that its reference manual gives.
#pragma once

#include "frontend/stan/lexer.hpp"
#include "frontend/stan/syntax.hpp"

namespace mote::frontend::stan {

Expression read_expression(Tokens& tokens);
// An expression without comparisons, as between `<` and `>`.
Expression read_sum(Tokens& tokens);
// Expressions between commas, and then `closer`.
std::vector<Expression> read_list(Tokens& tokens, std::string_view closer);
// A name and its arguments.
Expression read_call(Tokens& tokens);

}  // namespace mote::frontend::stan
