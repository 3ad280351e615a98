// Loop invariants by Houdini (Flanagan and Leino, 2001): guess many simple ones, and drop those that the solver
// cannot show to be kept, until the rest prove each other.
#pragma once

#include <vector>

#include "analysis/solver/knowledge.hpp"

namespace mote::analysis {

class Solver;

// Adds to the knowledge what holds of these phis and writes, and of those that they depend on. The values that
// `goal` compares are tried as bounds. Products have their exact meaning only if `nonlinear`, which is
// slower. Returns whether there is anything new.
bool infer_invariants(Solver& solver, Knowledge& knowledge, const std::vector<int>& subjects,
                      const std::vector<int>& goal, bool nonlinear);

}  // namespace mote::analysis
