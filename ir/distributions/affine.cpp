// A continuous scalar law, moved and stretched.
#include <fmt/format.h>

#include "ir/distribution.hpp"
#include "ir/distributions/formulas.hpp"

namespace mote::ir {
namespace {

Bounds moved_bounds(Args a) {
  const auto moved = [&](Real end) {
    if (end.constant() == -infinity || end.constant() == infinity) return end;
    return end.constant() == 0 ? a[1] : a[1] + a[2] * end;
  };
  const Bounds inner = bounds_of(a.law(0));
  return {moved(inner.low), moved(inner.high)};
}

Bool is_inside(Real x, const Bounds& bounds) { return x > bounds.low && x < bounds.high; }

Real strictly_inside(Real x, const Bounds& bounds) { return clamp(x, just_above(bounds.low), just_below(bounds.high)); }

// Rounding must not carry a point from inside the bounds onto an end of the inner law's.
Real inner_point(Real x, Args a) {
  const Real z = (x - a[1]) / a[2];
  return select(is_inside(x, moved_bounds(a)), strictly_inside(z, bounds_of(a.law(0))), z);
}

}  // namespace

std::vector<Distribution> affine_distributions() {
  return {{
      .name = "Affine",
      .parameters = {{"D", one_law}, {"shift", finite}, {"scale", positive}},
      .summary = "The law of `shift + scale y`, where `y ~ D`. `D` is any continuous scalar distribution.",
      .bounds = moved_bounds,
      .supports =
          [](Real x, Args a) {
            // Only a law that is built from others can have gaps.
            return is_inside(x, moved_bounds(a)) &&
                   (a.law(0).family->traits ? in_support(a.law(0), inner_point(x, a)) : Bool(true));
          },
      .observable = [](Real x, Args a) { return observable(a.law(0), (x - a[1]) / a[2]); },
      .log_density = [](Real x, Args a) { return log_density(a.law(0), inner_point(x, a)) - log_parameter(a[2]); },
      .log_tail = [](Real x, Args a, Bool upper) { return log_tail(a.law(0), inner_point(x, a), upper); },
      .draw =
          [](Random& random, Args a) {
            return strictly_inside(fma(a[2], std::get<Real>(draw(a.law(0), random)), a[1]), moved_bounds(a));
          },
      .explicable = [](Real x, Args) { return tests::finite({x}); },
      .traits = [](Args) { return Traits{Domain::real, false, true, true}; },
      .malformation =
          [](Args a) {
            return has_cdf(a.law(0)) && !has_atoms(a.law(0))
                       ? ""
                       : fmt::format("Affine needs a continuous scalar distribution, which this {} is not",
                                     a.law(0).family->name);
          },
  }};
}

}  // namespace mote::ir
