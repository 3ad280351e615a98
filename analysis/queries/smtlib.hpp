// Writes conditions as terms of SMT-LIB 2.6.
#pragma once

#include <map>
#include <string>

#include "analysis/flow.hpp"

namespace mote::analysis {

// The disjunction of conjunctions of these nodes. Draws, data and loop-carried variables are free symbols, named
// by `symbols` for the site of a draw and else as in the source. Functions such as `exp` keep their names.
std::string smtlib_of(const Flow& flow, const std::vector<std::vector<int>>& paths,
                      const std::map<int, std::string>& symbols);

}  // namespace mote::analysis
