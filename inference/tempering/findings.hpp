// From a finished bridge to a result: summaries with their errors, and reasons for doubt.
#pragma once

#include <mote/result.hpp>

#include "inference/tempering/bridge.hpp"

namespace mote::inference {

// Fills in the evidence, the effective sample size and the variables. `values` has a row for each of the `columns`.
void describe_posterior(Result& result, const Bridge& bridge, const Rows& values,
                        const std::vector<std::string>& columns, std::int64_t draws);

// Adds warnings, and clears `reliable` if they are grave.
void judge(Result& result, const Bridge& bridge, Ensemble& ensemble);
// `outside` has the values from before shorter steps took the particles into a neck. Those never fill all of it, so
// what they changed counts as an error.
void judge_necks(Result& result, const std::vector<Summary>& outside);

}  // namespace mote::inference
