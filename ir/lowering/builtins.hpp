// The language's built-in functions, apart from `sample` and `observe`, which need the place that calls them.
#pragma once

#include <span>

#include "ir/lowering/context.hpp"

namespace mote::ir {

struct Builtin {
  std::string_view name;
  std::size_t least_arguments;
  std::size_t most_arguments;
  std::function<Term(Context&, const Terms&, const Span&)> apply;
};

std::span<const Builtin> builtins();
// Null if there is none of that name.
const Builtin* find_builtin(std::string_view name);

}  // namespace mote::ir
