// Random models with nested branches and loops, arrays, pairs, closures and early returns.
#pragma once

#include <cstdint>
#include <string>

namespace mote::testing {

// Every draw `dN` is followed by `record dN`, so that an evaluator can read its value from a run's columns.
// Some particles of some programs die, and some meet a fault.
std::string random_program(std::uint64_t seed);

}  // namespace mote::testing
