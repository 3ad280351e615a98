// What formulas need in order to serve both float and double: the formats' constants, polynomials, and
// the choice between the regimes of a function.
#pragma once

#include <functional>
#include <initializer_list>

#include "ir/builder.hpp"

namespace mote::ir {

struct Format {
  int fraction_bits;
  int bias;
  double epsilon;
  // The least positive number that is not subnormal.
  double smallest;
  double largest;
};
Format format_of(Real x);

// Coefficients, lowest first, for double and for float.
struct Polynomial {
  std::initializer_list<double> wide;
  std::initializer_list<double> narrow;

  Real operator()(Real x) const;
  [[nodiscard]] Real slope(Real x) const;
};

// `value` in the type of `model`.
Real like(Real model, Real value);
Real square(Real x);
// A NaN stays.
Real clamp(Real x, Real low, Real high);
// The neighbours of a finite x, skipping subnormals. An infinity becomes the nearest finite number.
Real just_above(Real x);
Real just_below(Real x);

// These emit a formula only if a constant condition does not rule it out, and run it only if some lane needs it.
using Formula = std::function<Real()>;
Real choose(Bool condition, Machine type, const Formula& then, const Formula& otherwise);
Real except(Real usual, Bool condition, const Formula& instead);

}  // namespace mote::ir
