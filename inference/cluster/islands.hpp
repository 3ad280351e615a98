// A method whose particles interact, run apart on each rank and combined at the end.
//
// An island's evidence is unbiased, and so is its evidence times its posterior mean. So the islands' evidence is
// averaged, and weighs their posteriors. Markov chains, and runs without an evidence, weigh the same.
#pragma once

#include <functional>
#include <mote/result.hpp>

#include "inference/census.hpp"
#include "inference/cluster/ranks.hpp"

namespace mote::inference {

// Calls `method` with this rank's own seed and its share of the particles. Only rank 0 gets the draws.
// `options.seed` is set. Islands take no census, and refuse to be asked for one.
Result run_islands(const Ranks& ranks, const RunOptions& options, const Census& census,
                   const std::function<Result(const RunOptions&)>& method);

}  // namespace mote::inference
