#include "analysis/search/folding.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Module.h>

#include <cmath>

#include "ir/math.hpp"

namespace mote::analysis {

double fold(const Node& node, std::span<const double> operands) {
  // The folder takes a mutable instruction, and leaves it as it is.
  auto* instruction = llvm::cast<llvm::Instruction>(const_cast<llvm::Value*>(node.value));
  std::vector<llvm::Constant*> constants;
  for (unsigned i = 0; i < instruction->getNumOperands(); ++i) {
    llvm::Value* operand = instruction->getOperand(i);
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(operand)) {
      constants.push_back(constant);
    } else if (i >= operands.size() || !operand->getType()->isSingleValueType() || operand->getType()->isPointerTy()) {
      return ir::not_a_number;
    } else if (operand->getType()->isFloatingPointTy()) {
      constants.push_back(llvm::ConstantFP::get(operand->getType(), operands[i]));
    } else {
      const auto whole = std::abs(operands[i]) < 0x1p63 ? static_cast<std::int64_t>(operands[i]) : 0;
      constants.push_back(llvm::ConstantInt::getSigned(operand->getType(), whole));
    }
  }
  if (ir::operation_of(instruction) != ir::Operation::math) {
    const llvm::Constant* result = llvm::ConstantFoldInstOperands(instruction, constants, instruction->getDataLayout());
    return result != nullptr ? constant_of(result).value_or(ir::not_a_number) : ir::not_a_number;
  }
  llvm::Module scratch("fold", instruction->getContext());
  ir::Builder builder(scratch, "fold", ir::Control::branching, Precision::f64);
  std::vector<ir::Value> values;
  for (llvm::Constant* constant : std::span(constants).first(constants.size() - 1))
    values.emplace_back(builder, constant);
  return constant_of(ir::apply_math(ir::math_name(instruction), values).ir()).value_or(ir::not_a_number);
}

std::int64_t cost_of_folding(const Node& node) {
  return ir::operation_of(node.value) == ir::Operation::math ? 10'000 : 20;
}

}  // namespace mote::analysis
