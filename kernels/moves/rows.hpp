// The kernel that moves the discrete latents of all the rows of a loop at once, in four runs of the model.
//
// Every such latent gets a candidate. A run with the old values and a run with the candidates tell what each iteration
// of the model's loops would gain, and each row takes its candidates by Barker's rule. Two more runs give the chance of
// the way back, and the whole is accepted by Metropolis-Hastings. So the move is exact for any model, and always
// accepted if each latent bears only on its own iteration.
#pragma once

#include "kernels/expand/particle.hpp"
#include "kernels/moves/latents.hpp"

namespace mote::kernels {

// The model has no optional draws.
Expansion expand_rows(const Plan& plan, const Latents& latents);

}  // namespace mote::kernels
