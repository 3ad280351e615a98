// Which variables each part of a function assigns, and which of them are read afterwards.
#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/ast.hpp"

namespace mote::frontend {

// The variables of an `if`, `for` or `while`, each list sorted.
struct Merge {
  // Assigned anywhere inside, wholly or by element. A `for` assigns its variable.
  std::vector<std::string> assigned;
  // Those of `assigned` whose value may be read after the `if`; for a loop, in a later iteration or after it.
  std::vector<std::string> live;
  // Those of `assigned` that are assigned or drawn by element.
  std::vector<std::string> modified;
};

struct Scope {
  // Parameters, and every name that the function assigns. Data on the left of `~` is not assigned.
  std::set<std::string> variables;
  // The variables that `~` or a direct `x = sample(...)` assigns, wholly or by element, in order of appearance.
  std::vector<std::string> drawn;
  bool returns = false;
  std::unordered_map<const ast::Statement*, Merge> merges;
};

// With `reports_draws`, a function that has no `return` reads its drawn variables at its end.
// Assigning an element reads the array. Nothing but its results is live at a `return`.
Scope analyse_scope(const ast::Function& function, const std::set<std::string>& data, bool reports_draws);

}  // namespace mote::frontend
