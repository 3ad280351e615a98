// The language's operators on terms, with Python's meaning and a check for each way that they can fail.
#pragma once

#include "ir/lowering/context.hpp"

namespace mote::ir {

// A bool, or an int that is true when it is not zero.
Bool truth(const Term& term, const Span& span);
Term negate(Context& context, const Term& operand, const Span& span);
Term logical_not(Context& context, const Term& operand, const Span& span);
// Any operator but `@`. For `and` and `or`, both sides have been evaluated.
Term apply_binary(Context& context, ast::BinaryOperator op, const Term& a, const Term& b, const Span& span);
Term compare(Context& context, ast::Relation relation, const Term& a, const Term& b, const Span& span);

}  // namespace mote::ir
