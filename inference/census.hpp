// Hands every particle of a finished run to a caller, in batches of bounded size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mote/result.hpp>
#include <span>
#include <string>
#include <vector>

namespace mote::kernels {
class Device;
class Simulation;
class Swarm;
struct Generation;
}  // namespace mote::kernels

namespace mote::inference {

// Empty if nobody asks for the particles.
struct Census {
  // Names the columns. A run that starts over with more particles calls it again, and what came before is void.
  std::function<void(const std::vector<std::string>&)> begin;
  // The weights' mean is the evidence. values[column * log_weights.size() + i] is NaN where particle i lacks it.
  std::function<void(std::span<const double> log_weights, std::span<const double> values)> add;

  explicit operator bool() const { return static_cast<bool>(begin); }
};

// How many particles make a batch.
inline std::int64_t census_batch(std::int64_t columns) { return std::max<std::int64_t>((1 << 18) / (columns + 1), 1); }

// Runs all the particles of an importance sampler again.
void take_census(const kernels::Simulation& simulation, kernels::Device& device, const Result& result,
                 const RunOptions& options, const Census& census);
// The results of a filter that has finished, from a single island.
void take_census(kernels::Swarm& swarm, const kernels::Generation& last, const Census& census);

}  // namespace mote::inference
