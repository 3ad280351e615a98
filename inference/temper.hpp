// Adaptive tempered SMC. A small pilot goes from the prior to the posterior. The run that counts then starts from a
// Student t fitted to the pilot's particles, if that is the shorter way or the prior is improper, and else from the
// prior.
#pragma once

#include <mote/options.hpp>
#include <mote/result.hpp>

#include "inference/census.hpp"
#include "inference/journal/journal.hpp"

namespace mote::kernels {
class Device;
class Mover;
}  // namespace mote::kernels

namespace mote::inference {

// A run that is given no count takes more particles until its errors are small, or it has this many.
inline constexpr std::int64_t default_tempered_cap = std::int64_t{1} << 20;

// `options.seed` is set. The result's counts of data and its `seconds` are left to the caller.
Result temper(kernels::Mover& mover, kernels::Device& device, const RunOptions& options, const Census& census = {},
              const Journal& whole = {});

}  // namespace mote::inference
