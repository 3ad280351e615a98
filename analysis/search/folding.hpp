// Computes the instructions that have no operator of their own, such as bit operations and the special functions
// behind distributions, with the constant folder that the compiler uses.
#pragma once

#include <span>

#include "analysis/flow.hpp"

namespace mote::analysis {

// NaN if the folder declines.
double fold(const Node& node, std::span<const double> operands);

// About what that takes, in instructions of a concrete run.
std::int64_t cost_of_folding(const Node& node);

}  // namespace mote::analysis
