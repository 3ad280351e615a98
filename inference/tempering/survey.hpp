// Looks among many draws from the prior for signs of a mode that a pilot's few particles have not reached.
#pragma once

#include "inference/tempering/bridge.hpp"

namespace mote::inference {

// What a pilot that went from the prior to the posterior knows.
struct Known {
  double log_evidence = 0;
  double best_log_likelihood = 0;
  // The mean of the smooth coordinates, or empty if slopes would say nothing.
  std::vector<double> centre;
};

Known known_from(const Bridge& bridge, const Ensemble& pilot);

// Each of these draws the ensemble from the prior.

// Whether a draw fits the data better than any of the pilot's, and carries some of the evidence by itself.
bool finds_better_fit(const Known& known, Ensemble& survey);
// Whether at some draw the density falls towards the centre, as it cannot where the posterior is log-concave.
bool finds_other_slope(const Known& known, Ensemble& survey);

}  // namespace mote::inference
