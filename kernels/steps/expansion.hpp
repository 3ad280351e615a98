// The expansion that runs a program one step at a time, from one cut to the next.
#pragma once

#include "kernels/expand/particle.hpp"
#include "kernels/stepper.hpp"
#include "kernels/steps/coroutine.hpp"
#include "kernels/steps/rows.hpp"

namespace mote::kernels {

struct StepExpansion {
  Expansion expansion;
  std::vector<Kept> kept;
  // For each cut, the loop whose iteration it starts, or none.
  std::vector<int> loops;
};

StepExpansion expand_steps(const Plan& plan, const Chain& chain, const Rows& rows, Variant variant, Build build);

}  // namespace mote::kernels
