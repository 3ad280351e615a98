// A file's functions made ready for lowering: every name known, no recursion, and no early return left.
#pragma once

#include <map>

#include "frontend/scopes.hpp"
#include "ir/lowering/naming.hpp"

namespace mote::ir {

// The variable in which a `def` leaves its result. No source text can spell it.
inline constexpr std::string_view result_variable = "return value";

struct Routine {
  ast::Function function;
  frontend::Scope scope;
};

struct Routines {
  // Throws for an unknown name, a cycle of calls, an assignment to data, or data that nothing reads.
  explicit Routines(const ast::File& file);

  Routine constants;
  Routine model;
  std::optional<Routine> guide;
  std::map<std::string, Routine, std::less<>> functions;
  Naming naming;
};

}  // namespace mote::ir
