// Roughly where a scalar draw's coordinate lies under its law, and how widely.
//
// A move that changes a latent scale can carry the draws below it along, each keeping its place within its frame. That
// is a step in the non-centred form of the model, in which a funnel has no neck (Yu and Meng, 2011). Any frame leaves
// the move exact, and a good one gets it accepted.
#pragma once

#include "ir/distribution.hpp"

namespace mote::kernels {

// Doubles.
struct Frame {
  ir::Real centre;
  ir::Real width;
};

// The parameters that decide the width. A family without a frame has none.
std::vector<std::size_t> width_parameters(const ir::Distribution& family);
Frame frame_of(const ir::Law& law);

}  // namespace mote::kernels
