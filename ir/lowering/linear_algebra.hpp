// Operations on whole arrays: reductions, scans, sorting and matrix algebra.
#pragma once

#include "ir/lowering/context.hpp"

namespace mote::ir {

Term sum(Context& context, const Term& array, const Span& span);
Term mean(Context& context, const Term& array, const Span& span);
// The least or the greatest of two scalars, or of an array's elements.
Value extreme(Value a, Value b, bool greatest);
Term extreme(Context& context, const Term& array, bool greatest, const Span& span);
Term logsumexp(Context& context, const Term& array, const Span& span);
Term softmax(Context& context, const Term& array, const Span& span);
Term cumsum(Context& context, const Term& array, const Span& span);
Term sort(Context& context, const Term& array, const Span& span);
Term transpose(Context& context, const Term& matrix, const Span& span);
// Vectors and matrices on either side; two vectors give their dot product.
Term matrix_product(Context& context, const Term& a, const Term& b, const Span& span);
// The lower factor. Its last diagonal element is NaN unless the matrix is symmetric and positive definite.
Term cholesky(Context& context, const Term& matrix, const Span& span);

}  // namespace mote::ir
