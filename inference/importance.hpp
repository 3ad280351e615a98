// Importance sampling, in memory that does not grow with the number of particles.
#pragma once

#include <cstdint>
#include <mote/options.hpp>
#include <mote/result.hpp>

namespace mote::kernels {
class Device;
class Simulation;
}  // namespace mote::kernels

namespace mote::inference {

// A run that is given no count takes more particles until its errors are small, or it has this many.
inline constexpr std::int64_t default_particle_cap = 100'000'000;

// `options.seed` is set. The result's counts of data and its `seconds` are left to the caller.
Result importance(kernels::Simulation& simulation, kernels::Device& device, const RunOptions& options);

}  // namespace mote::inference
