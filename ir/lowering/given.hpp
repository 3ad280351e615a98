// The values that the user gives by address, as the sites look them up.
#pragma once

#include "ir/lowering/context.hpp"

namespace mote::ir {

// A value that may be absent.
struct Supplied {
  Bool present;
  Term value;
};

// Whether some given address fits the template.
bool may_be_given(const Context& context, const Address& address);
// The given value at the address, as a real or an int.
Supplied given_value(Context& context, const Name& name, Type type, const Span& span);

// For an element of a matrix, which may follow from the others: it is an error if it is given another value.
void require_as_given(Context& context, const Name& name, Real value, const Span& span);

}  // namespace mote::ir
