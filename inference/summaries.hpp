// From the sums and strands of a sweep to what a result reports about each value.
#pragma once

#include <mote/result.hpp>
#include <span>

#include "inference/sweep.hpp"

namespace mote::inference {

// All but the name, the quantiles and the draws. With an infinite value the mean is infinite or NaN, and the sd inf.
Summary summarise(const kernels::Moments& moments, double total_weight);

// The numbers of `count` equally weighted particles, in random order. Some strand has weight.
std::vector<std::int64_t> resample(std::span<const kernels::Strand> strands, std::int64_t count, std::uint64_t seed);

// Runs those particles again, and gives the values of each column that is listed.
std::vector<std::vector<double>> replay(const Source& source, kernels::Device& device, std::uint64_t seed,
                                        std::span<const std::int64_t> numbers, std::span<const std::int64_t> columns);

// From its draws. They are NaN if no draw has the value.
void set_quantiles(Summary& summary);

}  // namespace mote::inference
