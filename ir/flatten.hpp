// Branch flattening: each `if` becomes predicates and selects, and each loop runs while any lane wants it to.
#pragma once

#include "ir/builder.hpp"

namespace mote::ir {

// Replaces a function in SSA form with its flattened form, under the same name.
llvm::Function& flatten(llvm::Function& function, Precision precision);

// Throws std::logic_error unless the function is valid LLVM IR and obeys the rules of the flattened form.
void verify_flattened(llvm::Function& function);

}  // namespace mote::ir
