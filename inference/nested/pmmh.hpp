// Particle marginal Metropolis-Hastings (Andrieu, Doucet and Holenstein, 2010), with all the chains side by side.
// A small run of SMC² chooses the filters' size, the proposal and the chains' starts, and gives the evidence.
#pragma once

#include <mote/options.hpp>
#include <mote/result.hpp>

#include "inference/journal/journal.hpp"
#include "kernels/stepper.hpp"

namespace mote::inference {

inline constexpr std::int64_t pmmh_chains = 32;
// A run that is given no count goes on until its errors are small, or it reaches one of these: states of all the
// chains, and particles times steps in scoring them.
inline constexpr std::int64_t default_pmmh_cap = 500'000;
inline constexpr std::int64_t default_pmmh_work = 10'000'000'000;

// `options.seed` is set, and `options.particles` counts the states of all the chains.
Result pmmh(kernels::Stepper& stepper, const RunOptions& options, const Journal& journal = {});

}  // namespace mote::inference
