// What the ranks of a run settle before they sample: that they have the same inputs, one seed, and who uses what.
#pragma once

#include <mote/job.hpp>

#include "inference/cluster/ranks.hpp"

namespace mote::api {

// With the seed of rank 0 and this rank's share of the threads. Progress also listens for failures elsewhere.
RunOptions options_among(const inference::Ranks& ranks, RunOptions options);

// Throws on a rank whose inputs differ from those of rank 0.
void require_same_inputs(const inference::Ranks& ranks, const Model& model, const Dataset& dataset,
                         const RunOptions& options, const Outputs& outputs);

// Rank 0 calls `choose` for its share of the particles. A rank that is to use a GPU then takes its own.
DeviceKind device_among(const inference::Ranks& ranks, const RunOptions& options,
                        const std::function<DeviceKind(const RunOptions&)>& choose);

// Warns if a long run left most of the machine or of the ranks without work.
void warn_of_idleness(const inference::Ranks& ranks, const RunOptions& asked, Result& result);

}  // namespace mote::api
