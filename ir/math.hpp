// Mathematical functions on IR values. Each stays a symbolic call, `mote.math.NAME.TYPE`, through analysis
// and differentiation, until `define_math` gives it the body that both devices inline. Calls on constants fold.
#pragma once

#include <string_view>
#include <vector>

#include "ir/builder.hpp"

namespace mote::ir {

Real exp(Real x);
Real expm1(Real x);
Real log(Real x);
Real log1p(Real x);
Real pow(Real x, Real y);
Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
Real atan2(Real y, Real x);
Real tanh(Real x);
Real erf(Real x);
Real lgamma(Real x);
Real sigmoid(Real x);
Real logit(Real p);
Real softplus(Real x);
// NaN if either operand is.
Real min(Real a, Real b);
Real max(Real a, Real b);
// `//` and `%` as Python has them. For integers a divisor of 0 gives some value.
Real floor_divide(Real a, Real b);
Real modulo(Real a, Real b);
Int floor_divide(Int a, Int b);
Int modulo(Int a, Int b);
// For an exponent that is not negative; wraps.
Int power(Int base, Int exponent);
// Whether the exact result is a 64-bit integer.
Bool sum_fits(Int a, Int b);
Bool difference_fits(Int a, Int b);
Bool product_fits(Int a, Int b);
Bool power_fits(Int base, Int exponent);

// The NAME of a math call, which is that of its function above.
std::string_view math_name(const llvm::Value* call);
// Makes the call `name` again on other operands, folding constants.
Value apply_math(std::string_view name, const std::vector<Value>& operands);
// The derivative of the call `name` with respect to each of its operands, given its result.
std::vector<Real> math_partials(std::string_view name, const std::vector<Real>& operands, Real result);
// Gives a flattened body to every math function that the module declares, and to those that they call.
// Each becomes internal, and is marked either `alwaysinline` or `noinline`.
void define_math(llvm::Module& module);

}  // namespace mote::ir
