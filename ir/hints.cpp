#include "ir/hints.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Metadata.h>

#include "ir/memory.hpp"

namespace mote::ir {
namespace {

Value marked(Value value, std::string_view kind, const std::vector<double>& numbers) {
  auto* instruction = llvm::cast<llvm::Instruction>(value.ir());
  std::vector<llvm::Metadata*> operands;
  for (const double number : numbers) {
    operands.push_back(
        llvm::ConstantAsMetadata::get(llvm::ConstantFP::get(instruction->getContext(), llvm::APFloat(number))));
  }
  instruction->setMetadata(kind, llvm::MDNode::get(instruction->getContext(), operands));
  return value;
}

}  // namespace

Real promise(Real value, std::pair<double, double> range, bool open) {
  return Real(marked(value + -0.0, marks::promise, {range.first, range.second, open ? 1.0 : 0.0}));
}

Value mark_sorted(Value handle, Machine element, Int size) {
  return marked(set(handle, size - 1, get(handle, element, size - 1)), marks::sorted, {});
}

}  // namespace mote::ir
