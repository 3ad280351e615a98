// Between a draw's outcome and its coordinates, in generated code.
//
// An improper draw starts from a standard logistic law on its coordinate. What its true density has beyond that law
// counts as likelihood, so tempering removes the start again.
#pragma once

#include "ir/random.hpp"
#include "kernels/expand/particle.hpp"
#include "kernels/moves/latents.hpp"

namespace mote::kernels {

// Finds the coordinates of the draws of one run, which it is told of in order.
class Cursor {
 public:
  Cursor(Particle& particle, const Latents& latents);
  // The first of the draw's coordinates.
  ir::Int advance(const ir::SiteCall& call);

 private:
  Particle& particle_;
  const Latents& latents_;
  ir::Var<ir::Int> smooth_;
  ir::Var<ir::Int> rowwise_;
  ir::Var<ir::Int> fixed_;
};

struct Decoded {
  ir::Outcome outcome;
  // Doubles. The first is a density of the coordinates.
  ir::Real log_prior = 0;
  ir::Real log_likelihood = 0;
};

// From the doubles at `first` in `coordinates`. A particle dies where the prior has no density.
Decoded decode(Particle& particle, const ir::SiteCall& call, const Latent& latent, ir::Value coordinates,
               ir::Int first);
// A step of at least 1, round the circle if the range is finite, so that a step from either end is never wasted.
ir::Real step_whole(ir::Real value, ir::Real step, const ir::Bounds& bounds);
// Draws the coordinates from the prior.
void draw_coordinates(Particle& particle, const ir::SiteCall& call, const Latent& latent, ir::Random& random,
                      const ir::Buffer& coordinates, ir::Int first);

}  // namespace mote::kernels
