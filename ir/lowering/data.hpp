// Declared data in the lowering: the terms that stand for it and for its sizes, and reads of its elements.
#pragma once

#include <map>

#include "ir/lowering/context.hpp"

namespace mote::ir {

struct DataTerms {
  // For each declaration, an array; that of a scalar has no dimensions. Unset if an implicit one is absent.
  Terms arrays;
  // The sizes that the declarations name.
  std::map<std::string, Int> sizes;
};

// Emits the handles and sizes at the current place, which must dominate their uses.
DataTerms declare_data(Context& context);

// Whether the element is missing; the constant false if none of the declaration's is.
Bool is_missing(Context& context, int declaration, Int flat);
// The element as it is stored, missing or not.
Value stored_data(Context& context, int declaration, Value handle, Int flat);
// The element, whose absence is a fault.
Value read_data(Context& context, int declaration, Value handle, Int flat, const Span& span);
// Whether evaluating every element of the term might meet a missing value.
bool reads_missing_data(Context& context, const Term& term);
// One row of ragged data.
Term ragged_row(Context& context, const Term& rows, Int row);

// The elements of an array of data or of constants, if they are all at hand; else both are empty.
struct KnownElements {
  std::span<const std::int64_t> integers;
  std::span<const double> reals;
};
KnownElements known_elements(Context& context, const Term& array);

}  // namespace mote::ir
