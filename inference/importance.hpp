// Importance sampling, in memory that does not grow with the number of particles.
#pragma once

#include <cstdint>
#include <mote/options.hpp>
#include <mote/result.hpp>

#include "inference/cluster/ranks.hpp"
#include "inference/journal/journal.hpp"

namespace mote::kernels {
class Device;
class Simulation;
}  // namespace mote::kernels

namespace mote::inference {

// A run that is given no count takes more particles until its errors are small, or it has this many.
inline constexpr std::int64_t default_particle_cap = 100'000'000;

// A brief inquiry spends no time on which observation is to blame, and takes extinction as an effective size of 0.
enum class Inquiry : std::uint8_t { full, brief };

// `options.seed` is set. The result's counts of data and its `seconds` are left to the caller.
// Ranks share the particles, and all get the result of one process, but only rank 0 its draws.
Result importance(kernels::Simulation& simulation, kernels::Device& device, const RunOptions& options,
                  Inquiry inquiry = Inquiry::full, const Ranks& ranks = {}, const Journal& whole = {});

}  // namespace mote::inference
