// The built-ins that only a tree made from Stan may call. Their names end in two underscores, as no Stan name can.
#pragma once

#include "ir/lowering/builtins.hpp"

namespace mote::ir {

// Null if there is none of that name. `reals__(m, n, f)` and `integers__`, the array of each `f(i, j)`, have nothing
// to apply, because they need the interpreter.
const Builtin* find_stan_builtin(std::string_view name);

}  // namespace mote::ir
