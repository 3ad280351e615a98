// The kernel that moves the smooth coordinates along one leapfrog trajectory (Neal, 2011), in the space that the
// metric whitens. It also draws particles from a fitted base. A trajectory that meets a zero density or a fault, or
// that changes which draws there are, is rejected.
#pragma once

#include "kernels/expand/particle.hpp"
#include "kernels/moves/latents.hpp"

namespace mote::kernels {

Expansion expand_hamiltonian(const Plan& plan, const Latents& latents, std::int64_t tape_room);

}  // namespace mote::kernels
