// One pass over all the particles of an importance sampler. They are cut into shards that depend on counts alone,
// and the shards merge in a tree of fixed shape, so the result is the same whichever thread or rank takes which.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "inference/cluster/ranks.hpp"
#include "inference/journal/journal.hpp"
#include "kernels/population.hpp"

namespace mote::inference {

// What makes the particles, as kernels::Simulation does.
struct Source {
  std::int64_t columns = 0;
  std::function<void(kernels::Queue&, const kernels::Batch&)> launch;
};

struct Plan {
  std::int64_t particles = 0;
  std::int64_t shard_size = 0;
  kernels::Layout layout;

  [[nodiscard]] std::int64_t shards() const { return (particles + shard_size - 1) / shard_size; }
};

// Leaves enough strands for `draws` draws that seldom repeat.
Plan plan_sweep(DeviceKind device, std::int64_t particles, std::int64_t columns, std::int64_t draws);

struct Sweep {
  // If its tally has a fault, that is the lowest one, and the rest is incomplete.
  kernels::Totals totals;
  // Only on rank 0.
  std::vector<kernels::Strand> strands;
};

void transfer(Archive& archive, kernels::Totals& totals);

// How the names of its entries in a journal start.
inline constexpr std::string_view sweep_entries = "sweep";

// Only rank 0 has a journal.
Sweep sweep(const Source& source, kernels::Device& device, const Plan& plan, std::uint64_t seed,
            const Ranks& ranks = {}, const Journal& journal = {});

}  // namespace mote::inference
