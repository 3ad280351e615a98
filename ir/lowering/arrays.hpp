// Arrays in the lowering: their elements, loops over them, and when they are stored rather than recomputed.
#pragma once

#include "ir/lowering/context.hpp"

namespace mote::ir {

using ElementFunction = std::function<Value(const Terms& parts, const Indices& at)>;

Extent fixed_extent(Int size, std::string labels = {});
// An extent of a size that the program computes, with room for the most that it can be.
Extent sized_extent(Context& context, Int size, const Span& span);
// The number of elements that the shape has room for, if it is a constant; saturates.
std::optional<std::int64_t> capacity_of(const Shape& shape);
Int flat_index(const Shape& shape, const Indices& at);
// The one shape that both have. A mismatch is an error now if it can be seen now, and else in the run.
Shape agree(Context& context, const Shape& a, const Shape& b, const Span& span);

// `cost` is that of `element` alone, without its parts.
Term computed_array(Type type, Shape shape, Terms parts, int cost, ElementFunction element);
Term zeros(Context& context, Type type, Shape shape);
// The array that fills a buffer.
Term stored_array(Type type, Shape shape, Value handle, int buffer);
Term array_literal(Context& context, const Terms& items, const Span& span);
// Throws unless the term is a number or a rectangular array.
void require_numeric(const Term& term, const Span& span);

// The element at indices that are in range; a scalar stands for every element. `span` is the read's.
Value element(Context& context, const Term& term, const Indices& at, const Span& span);
// Runs `body` for every element. Only a body whose `cost` is given may be unrolled.
void for_each_element(Context& context, const Shape& shape, const std::function<void(const Indices&)>& body,
                      std::optional<int> cost = std::nullopt);
// The same, threading one value through `step`.
Value update(Context& context, Value initial, const Shape& shape,
             const std::function<Value(Value, const Indices&)>& step, std::optional<int> cost = std::nullopt);

// Applies a scalar function by element, with scalars broadcast.
Term elementwise(Context& context, const Terms& operands, Type result, int cost, const Span& span,
                 const std::function<Value(const std::vector<Value>&)>& function);

// The handle of new storage for an array of this shape.
Value allocate(Context& context, Type type, const Shape& shape, const Span& span, bool zeroed = false);
// Writes the elements of `source` over those of `handle` from `offset` on, and returns the new version.
Value copy_into(Context& context, Value handle, Type type, const Term& source, const Span& span, Int offset = 0);
// A copy in a buffer of its own.
Term materialise(Context& context, const Term& array, Type type, const Span& span);
// Stores an array that is small or costly, as one that is assigned to a variable may be read many times.
Term settle(Context& context, const Term& term, const Span& span);
// Stores an array each of whose elements will be read `reads` times, where that pays.
Term for_reuse(Context& context, const Term& array, Int reads, const Span& span);
// The array as consecutive reals in storage.
Term dense(Context& context, const Term& array, const Span& span);
// The term with its own copy of every array that reads one of the buffers.
Term detach(Context& context, const Term& term, const std::function<bool(int)>& buffers, const Span& span);

}  // namespace mote::ir
