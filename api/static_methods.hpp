// Runs the methods that take a model as a whole, and chooses between them from their own diagnostics.
#pragma once

#include <mote/model.hpp>

#include "inference/census.hpp"
#include "inference/cluster/ranks.hpp"
#include "inference/journal/journal.hpp"
#include "ir/program.hpp"

namespace mote::kernels {
class Device;
}

namespace mote::api {

// Importance sampling or tempering, or for `automatic` the first if it is enough and else the second.
// `options.seed` is set. The result's `seconds` count from this call.
Result run_static(const std::shared_ptr<const ir::Program>& program, kernels::Device& device, const RunOptions& options,
                  const inference::Census& census, const inference::Ranks& ranks, const inference::Journal& journal);

}  // namespace mote::api
