// The derivative of each arithmetic instruction of the IR.
#pragma once

#include <functional>
#include <vector>

#include "ir/value.hpp"

namespace llvm {
class Instruction;
}

namespace mote::kernels {

// With respect to each operand that is `wanted`; the others are 0. `value_of` is asked only for what those need,
// since a value may have to be kept on a tape. Selects and conversions are the caller's.
std::vector<ir::Real> partials_of(llvm::Instruction& instruction, const std::function<bool(llvm::Value*)>& wanted,
                                  const std::function<ir::Real(llvm::Value*)>& value_of);

}  // namespace mote::kernels
