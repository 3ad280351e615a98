// The languages that a model may be written in.
#pragma once

#include <cstdint>

namespace mote::ast {

// In a tree made from Stan, indices count from 1, a slice includes its end, two arrays of indices cross, and an
// explicit address gains the counters of the loops around it.
enum class Language : std::uint8_t { mote, stan };

}  // namespace mote::ast
