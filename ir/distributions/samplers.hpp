// The samplers that several records share, and the ways to keep a draw inside its support.
#pragma once

#include "ir/random.hpp"

namespace mote::ir {

// location + scale z, kept finite.
Real located(Real location, Real scale, Real z);
Real keep_positive(Real x);
// Strictly between 0 and 1.
Real keep_fraction(Real x);

// A Gamma(shape, 1) variate, as base exp(log_boost), since that product underflows for shapes near 0.
struct GammaDraw {
  Real base;
  Real log_boost;
  Bool boosted;

  [[nodiscard]] Real value() const;
};
GammaDraw draw_gamma(Random& random, Real shape);

// A probability, held as the smaller of itself and its complement so that both keep their digits.
struct Chance {
  Real smaller;
  Bool flipped;
};
Chance chance_of(Real p);
Chance draw_beta(Random& random, Real a, Real b);

inline constexpr double largest_poisson_rate = 1e18;
Int draw_poisson(Random& random, Real rate);
Int draw_binomial(Random& random, Int n, Chance p);
// Uniform on 0, ..., last, both read as unsigned.
Int draw_up_to(Random& random, Int last);
// An index below `size`, in proportion to its weight.
Int draw_index(Random& random, Int size, const std::function<Real(Int)>& weight);

}  // namespace mote::ir
