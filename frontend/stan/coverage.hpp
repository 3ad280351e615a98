// Decides from a program's text whether a statement inside loops reaches each element of a variable exactly once.
#pragma once

#include <span>

#include "frontend/stan/syntax.hpp"

namespace mote::frontend::stan {

// Whether the two are written alike, apart from spaces and brackets.
bool same(const Expression& first, const Expression& second);

// Whether it is a loop over a range from 1, whose iterations all run to their ends.
bool counts_from_one(const Statement& statement);

// For each of those loops, the dimension of the variable that it runs through. Nothing unless each counter is one
// subscript of `place` and ends at that dimension's size, and any other subscript is a bare `:`. A structured
// value, such as a simplex, must stay in one piece.
std::optional<std::vector<std::size_t>> swept_dimensions(const Expression& place, const Declaration& variable,
                                                         std::span<const Statement* const> loops);

}  // namespace mote::frontend::stan
