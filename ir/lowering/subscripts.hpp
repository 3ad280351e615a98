// The part of an array that subscripts pick out. Reads, assignments, draws and observations share it.
#pragma once

#include "ir/lowering/context.hpp"

namespace mote::ir {

// An evaluated subscript: an index or an array of them in `low`, or a slice whose ends may be unset.
struct Subscript {
  Term low;
  Term high;
  bool slice = false;
  Span span;
};

struct Selection {
  // For each dimension of the array, an index or an array of indices. Either is in range once it is read.
  Terms selectors;
  // Empty if one element is picked.
  Shape shape;
  // Whether the elements lie one after another in the array.
  bool contiguous = true;
  // Whether the last dimension is taken whole.
  bool whole_rows = false;
};

// The selector first, first + 1, ...
Term consecutive(Int first, Extent extent);
// Dimensions without a subscript are taken whole. `name` is the array's, for messages.
Selection select_part(Context& context, const Term& array, const std::vector<Subscript>& subscripts,
                      std::string_view name);
// The indices in the array of the selection's element `at`.
Indices locate(Context& context, const Terms& selectors, const Indices& at, const Span& span);
// Where in its storage a stored array, ragged or not, keeps an element.
Int storage_index(Context& context, const Term& array, const Indices& at);

Term read_part(Context& context, const Term& array, const Selection& selection, const Span& span);
// The next version of an array that fills its buffer. `value` must not read that buffer.
Term write_part(Context& context, const Term& array, const Selection& selection, const Term& value, const Span& span);

// Throws unless the term is a single int or bool. `role` completes "... must be an int".
Int require_integer(const Term& term, const Span& span, std::string_view role);
// `before` are the indices in front of this one, for the message.
void check_index(Context& context, Int index, Int size, std::string_view name, const Span& span,
                 const Terms& before = {});

}  // namespace mote::ir
