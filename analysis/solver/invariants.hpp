// Loop invariants by Houdini (Flanagan and Leino, 2001): guess many simple ones, and drop those that the solver
// cannot show to be kept, until the rest prove each other.
#pragma once

#include <vector>

#include "analysis/solver/knowledge.hpp"

namespace mote::analysis {

class Solver;

// Adds to the knowledge what holds of these phis and writes, with the values that `goal` compares tried as bounds.
// Level 1 takes in those that they depend on, and level 2 the writes, the supports and the exact meaning of products.
// Returns whether there is anything new.
bool infer_invariants(Solver& solver, Knowledge& knowledge, const std::vector<int>& subjects,
                      const std::vector<int>& goal, int level);

}  // namespace mote::analysis
