// The assumptions of Hamiltonian Monte Carlo: a density that is differentiable, almost everywhere and without
// jumps, over a fixed set of continuous variables.
#pragma once

#include <mote/check.hpp>

#include "analysis/intervals.hpp"

namespace mote::analysis {

// The model's findings with the codes hmc-*. A condition that the intervals show to be constant causes none.
std::vector<Finding> roughness(const Intervals& intervals);
// Whether the density jumps as a continuous latent moves. Overflow does not count, whatever these intervals allow.
bool has_jumps(const Intervals& intervals);

}  // namespace mote::analysis
