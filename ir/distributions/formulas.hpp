// The pieces that several records share: parts of densities and tails, and loops over a vector's elements.
#pragma once

#include "ir/distributions/constraints.hpp"
#include "ir/math/special.hpp"

namespace mote::ir {

// The reciprocal is a term of its own, so that it is computed once if the scale is shared.
Real standardise(Real x, Real location, Real scale);
// 0 where `condition` holds, and else -inf.
Real log_indicator(Bool condition, Real model);
// Whether two scalars are one number. A count is not rounded to the working precision.
Bool same(const Point& a, const Point& b);

Real normal_log_density(Real z, Real sd);
// At `distance` from the centre of a Cauchy law, times `factor`.
Real cauchy_log_density(Real distance, Real scale, double factor);
Real gamma_log_density(Real x, Real shape, Real rate);
Real beta_log_density(Real x, Real rest, Real a, Real b);

// The log of the tail that `upper` asks for, from the log of the one that `known_is_upper` names.
Real either_tail(Real known, Bool known_is_upper, Bool upper);
// The same for a law that is symmetric about 0, from the log of its upper tail at a distance from 0.
Real symmetric_tail(Real z, Bool upper, const std::function<Real(Real)>& beyond);
// The log of exp(-exp(t)) where `outer` holds, and else of its complement.
Real extreme_value_tail(Real t, Bool outer);
// z with its sign changed where `flip` holds.
Real negated_if(Bool flip, Real z);

using Term = std::function<Real(Int)>;
// Adds in double.
Real sum_over(Builder& builder, Int size, const Term& term);
Real largest_over(Builder& builder, Int size, const Term& term);
Bool all_over(Builder& builder, Int size, const std::function<Bool(Int)>& holds);
Bool all_of(const Vector& x, const std::function<Bool(Real)>& holds);
Bool is_lower_triangular(const Vector& matrix);
// `value` where the outcome is possible, and otherwise -inf, or NaN if the outcome has one.
Real where_possible(Bool possible, const Vector& x, Real value);
// Within what rounding, or a user's last digit, explains.
Bool sums_to_one(Real total);

}  // namespace mote::ir
