// The variables of one call while it is lowered. Arrays are values, so this is also where a write in place
// is made safe: a variable may change only a buffer that it owns and that nothing else reads.
#pragma once

#include <map>

#include "frontend/scopes.hpp"
#include "ir/lowering/context.hpp"

namespace mote::ir {

struct Binding {
  Term term;
  // False on the paths that never assign the variable, where it reads as 0.
  Bool assigned = true;
  // Whether the value fills a buffer that was made for this variable.
  bool owns = false;
  // How many constructs were open when it was assigned.
  int depth = 0;
  bool from_data = false;
  // For a value computed from data; shared by the copies that branches make.
  std::shared_ptr<bool> read;
};

struct Frame {
  // Null for a lambda, which assigns nothing.
  const frontend::Scope* scope = nullptr;
  // The `def` or entry that the code belongs to.
  std::string function;
  // What the addresses of its draws start with.
  std::string prefix;
  // How many constructs are open.
  int depth = 0;
  std::map<std::string, Binding, std::less<>> bindings;
  // The arrays of zeros that declarations gave, whose shape a later `~` fills.
  std::map<std::string, Binding, std::less<>> declared;

  // Null if the variable has no value here.
  [[nodiscard]] Binding* find(std::string_view name);
  // Gives an array variable a buffer of the type, which it owns and which no other variable reads.
  void own(Context& context, const std::string& name, Type type, const Span& span);
};

}  // namespace mote::ir
