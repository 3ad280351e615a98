// One pass of adaptive tempered SMC (Del Moral, Doucet and Jasra, 2006), as a state and a step.
//
// Errors come from lineages, the descendants of each first particle. These are nearly independent, so their spread
// measures all that resampling and imperfect moves have cost (Chan and Lai, 2013).
#pragma once

#include <mote/result.hpp>

#include "inference/tempering/rejuvenation.hpp"

namespace mote::inference {

// With the ensemble's coordinates and metric, this is the whole state. The particles are equally weighted.
struct Bridge {
  Tuning tuning;
  double beta = 0;
  int stages = 0;
  double log_evidence = 0;
  // The variance of the evidence, relative to its square.
  double evidence_variance = 0;
  std::vector<double> log_ratios;
  std::vector<std::int64_t> lineages;
  std::vector<Weighing> weighings;
  // Of the latest stage.
  Mixing mixing;

  [[nodiscard]] bool extinct() const;
  // How far the next stage would raise beta.
  [[nodiscard]] double next_rise() const;
};

// A bridge and its ensemble, between stages.
void transfer(Archive& archive, Bridge& bridge, Ensemble& ensemble);

struct Efforts {
  Effort on_the_way;
  // Once beta is 1.
  Effort at_the_end;
};

// Draws the ensemble from its base.
Bridge start_bridge(Ensemble& ensemble);

// Raises beta as far as leaves half the effective sample size, resamples and moves. Some particle is alive.
// A bridge that is already at its end only moves.
void advance(Bridge& bridge, Ensemble& ensemble, const Efforts& efforts, const std::function<void()>& moved);

}  // namespace mote::inference
