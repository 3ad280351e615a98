// The distribution table, as the lowering, the checker and the kernels use it. Its records, each of which holds all
// that there is to know about one distribution, are in ir/distributions/.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/distributions/record.hpp"

namespace mote::ir {

std::span<const Distribution* const> distributions();
// Null if there is none of that name.
const Distribution* find_distribution(std::string_view name);

Domain domain_of(const Law& law);
// The length of a vector law's outcome.
Int dimension_of(const Law& law);
// Whether some values have a probability of their own, and whether some have only a density.
bool has_atoms(const Law& law);
bool has_density(const Law& law);
// Whether a draw is a function of the arguments, as for Weight and Dirac.
bool is_deterministic(const Law& law);
bool has_cdf(const Law& law);
// Why the law's parts do not fit together whatever their values, as in Truncated(Dirichlet(...)); or nothing.
std::string malformation(const Law& law);

// Calls `require` for each requirement, in order, and inside a generated loop for those on a vector's
// elements. The checker reasons about this code and `in_support`'s, so both use plain comparisons.
void requirements(const Law& law, const Require& require);
// What `draw` needs besides, so that a count fits in 64 bits. These limit the machine and not the model: they are
// checked at run time, at draws alone, and are no obligations for the checker.
void draw_limits(const Law& law, const Require& require);

// Closed bounds on a scalar outcome, or on each element of a vector one.
Bounds bounds_of(const Law& law);
// Open for a continuous draw, and the exact set for a discrete one, also where `p` is 0 or 1.
Bool in_support(const Law& law, const Outcome& x);
// Whether an observed `x` has a positive density, which it may also have on an edge that no draw lands on.
Bool observable(const Law& law, const Outcome& x);
// Whether the family has any arguments under which `x` has a positive density.
Bool explicable(const Law& law, const Outcome& x);

// These take any scalar outcome for a scalar law, and terminate for any arguments in a lane that is not live.
// The log density is -inf outside the support's closure, and NaN for a NaN outcome. At an atom it is log_atom.
Real log_density(const Law& law, const Outcome& x);
Real log_cdf(const Law& law, const Outcome& x);
Real log_ccdf(const Law& law, const Outcome& x);
// log_ccdf in the lanes where `upper` holds, and log_cdf in the others.
Real log_tail(const Law& law, const Outcome& x, Bool upper);
// The log of the probability of exactly `x`.
Real log_atom(const Law& law, const Outcome& x);
// Always inside the support.
Outcome draw(const Law& law, Random& random);
// The log of the law's total mass, by which a draw is weighted: the constant 0 for all but Weight.
Real log_mass(const Law& law);

}  // namespace mote::ir
