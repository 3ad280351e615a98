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

}  // namespace mote::inference
