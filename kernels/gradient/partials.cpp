#include "kernels/gradient/partials.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <stdexcept>

#include "ir/math.hpp"

namespace mote::kernels {

using ir::Real;

std::vector<Real> partials_of(llvm::Instruction& instruction, const std::function<bool(llvm::Value*)>& wanted,
                              const std::function<Real(llvm::Value*)>& value_of) {
  const auto x = [&](unsigned i) { return value_of(instruction.getOperand(i)); };
  const auto wants = [&](unsigned i) { return wanted(instruction.getOperand(i)); };
  const auto cofactor = [&](unsigned i) { return wants(i) ? x(1 - i) : Real(0); };
  switch (instruction.getOpcode()) {
    case llvm::Instruction::FNeg: return {-1};
    case llvm::Instruction::FAdd: return {1, 1};
    case llvm::Instruction::FSub: return {1, -1};
    case llvm::Instruction::FMul: return {cofactor(0), cofactor(1)};
    case llvm::Instruction::FDiv: {
      const Real inverse = 1 / x(1);
      return {inverse, wants(1) ? -value_of(&instruction) * inverse : Real(0)};
    }
    default: break;
  }
  const auto& call = llvm::cast<llvm::CallInst>(instruction);
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::fma: return {cofactor(0), cofactor(1), 1};
    case llvm::Intrinsic::sqrt: return {0.5 / value_of(&instruction)};
    case llvm::Intrinsic::fabs: return {copysign(1, x(0))};
    case llvm::Intrinsic::copysign: return {copysign(1, x(0)) * copysign(1, x(1)), 0};
    default: break;
  }
  if (ir::operation_of(&call) != ir::Operation::math) {
    throw std::logic_error(call.getCalledFunction()->getName().str() + " has no derivative");
  }
  std::vector<Real> operands(call.arg_size());
  for (unsigned i = 0; i < call.arg_size(); ++i) operands[i] = x(i);
  return ir::math_partials(ir::math_name(&call), operands, value_of(&instruction));
}

}  // namespace mote::kernels
