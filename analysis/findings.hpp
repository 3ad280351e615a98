// Puts a broken or unproved obligation into words.
#pragma once

#include <mote/check.hpp>

#include "analysis/naming.hpp"
#include "analysis/search/search.hpp"

namespace mote::analysis {

// The code under which a check is an obligation; none for rounding, overflow and the iteration limit.
std::optional<Code> code_of(ir::Hazard hazard);

// Without a witness, the verdict is `unknown`.
Finding describe(const Flow& flow, const Names& names, const Obligation& obligation, const Witness* witness,
                 bool reverse);

// Sorts them by place, and drops those that repeat another of their code, or are unknown beside a violated one.
void tidy(std::vector<Finding>& findings);

}  // namespace mote::analysis
