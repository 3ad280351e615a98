// The kernel that draws particles from the prior, moves them without gradients, and reports their values.
//
// Each move changes one coordinate, by a random step or a new draw from its prior, and runs the model again. Newly
// reached draws come from the prior, so that they and the dropped ones cancel from the ratio (Wingate, Stuhlmüller
// and Goodman, 2011).
#pragma once

#include "kernels/expand/particle.hpp"
#include "kernels/moves/latents.hpp"

namespace mote::kernels {

Expansion expand_walk(const Plan& plan, const Latents& latents, Build build);

}  // namespace mote::kernels
