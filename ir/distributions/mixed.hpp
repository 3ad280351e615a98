// The components of a Mixture, which are a list of laws or one law with a Vector in place of some scalar arguments.
#pragma once

#include "ir/distributions/record.hpp"

namespace mote::ir {

// Visits a list one by one, and the one law inside a generated loop.
void for_components(const std::vector<Law>& components, const std::function<void(Int, const Law&)>& visit);

}  // namespace mote::ir
