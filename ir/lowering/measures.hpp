// Distributions as terms: a family with arguments that may be arrays, and the law of each of its elements.
#pragma once

#include "ir/lowering/context.hpp"

namespace mote::ir {

// The arguments are in the order of the family's parameters.
Term make_measure(Context& context, const MeasureForm& form, const Terms& arguments, const Span& span);
// Throws unless the term is a distribution, or a choice among them.
void require_measure(const Term& term, const Span& span);

// The shape over which the arguments make independent laws; empty if they make one.
Shape batch_shape(Context& context, const Term& measure, const Span& span);
// The length of an outcome, if that is a vector.
std::optional<Extent> outcome_extent(const Term& measure);
// The shape of an outcome if that is a matrix, and else nothing.
Shape matrix_shape(Context& context, const Term& measure);
// The leading dimensions of an array of such matrices.
Shape batch_of_matrices(Context& context, const Shape& whole, const Shape& matrix, const Span& span);
// The matrix `at` of such an array.
Vector matrix_at(Context& context, const Term& array, const Indices& at, const Span& span);
// Real or integer: the type of an outcome or of its elements.
Type outcome_type(const Term& measure);

Law law_at(Context& context, const Term& measure, const Indices& at, const Span& span);
// Emits the checks on the law's arguments.
void check_arguments(Context& context, const Term& measure, const Law& law, const Name* name);
// A scalar, or a dense array of one dimension, as an outcome of the law.
Outcome outcome_for(const Law& law, const Term& value);
// The row `at` of an array, or the array itself if it has one dimension, as consecutive reals.
Term row_at(Context& context, const Term& array, const Indices& at, const Span& span);

enum class Score : std::uint8_t { density, cdf, ccdf };
// log_density, log_cdf and log_ccdf, by element.
Term score(Context& context, Score kind, const Term& measure, const Term& value, const Span& span);

}  // namespace mote::ir
