// The functions that distributions need beyond the language's own. All can be differentiated unless they say
// that they are for something else.
#pragma once

#include <numbers>

#include "ir/math.hpp"
#include "ir/math/floating.hpp"

namespace mote::ir {

inline constexpr double pi = std::numbers::pi;
inline constexpr double log_two = std::numbers::ln2;
inline constexpr double log_pi = 1.1447298858494002;
inline constexpr double half_log_two_pi = 0.9189385332046728;

// The log of a valid scale or rate. It sees through a parameter of the form exp(t).
Real log_parameter(Real x);
// x log(y) and x log1p(y), which are 0 where x is.
Real times_log(Real x, Real y);
Real times_log1p(Real x, Real y);
// log(1 + x^2), also where the square would overflow.
Real log1p_square(Real x);
// log(1 - exp(x)), for x <= 0.
Real log_complement(Real x);
// log(exp(a) + exp(b)).
Real log_add(Real a, Real b);
// excess - log(ratio), given excess = ratio - 1. Near a ratio of 1 it keeps the relative accuracy of `excess`.
Real log_gap(Real ratio, Real excess);
// x log(x / mean) + mean - x, for x >= 0. It keeps the relative accuracy of `excess`, which is mean - x.
// Loader (2000), "Fast and accurate computation of binomial probabilities".
Real deviance(Real x, Real mean, Real excess);
// log(x^x exp(-x) / Gamma(x + 1)), for x >= 0. Less `deviance`, it is the log of a Poisson probability.
Real log_poisson_peak(Real x);
// log(Gamma(a + b + 1) p^a q^b / (Gamma(a + 1) Gamma(b + 1))), where q = 1 - p and `excess` is (a + b) p - a.
Real log_binomial_term(Real a, Real b, Real p, Real q, Real excess);
Real log_beta(Real a, Real b);

Real log_normal_cdf(Real z);
// log(Phi(to) - Phi(from)), given to - from to full relative accuracy.
Real log_normal_mass(Real from, Real to, Real width);
// The log of the regularised incomplete gamma function: P(shape, x), or Q where `upper` holds.
Real log_gamma_tail(Real shape, Real x, Bool upper);
// The log of I_x(a, b) or of its complement, given y = 1 - x to full relative accuracy.
Real log_beta_tail(Real a, Real b, Real x, Real y, Bool upper);
// log(exp(-x) I0(x)).
Real log_scaled_bessel(Real x);
// The log of the integral of exp(concentration (cos(t) - 1)) from `angle`, in [0, pi], to pi.
Real log_von_mises_integral(Real angle, Real concentration);

// For other functions' bodies: log(ratio), given also ratio - 1 to full relative accuracy.
Real log_of_both(Real ratio, Real excess);
// For samplers: the log of a positive, finite number that is not subnormal.
Real log_in_range(Real x);
// For samplers: log1p(x), for x from -1/2 to 1.
Real log1p_in_range(Real x);
// For samplers: tan(pi v / 2), for |v| < 1.
Real tan_of_right_angles(Real v);
// The z whose log_normal_cdf is log_p.
Real normal_quantile(Real log_p);

}  // namespace mote::ir
