#include "ir/operation.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <array>

namespace mote::ir {
namespace {

constexpr auto names = std::to_array<std::string_view>(
    {"",      "draw", "observe",  "factor",   "condition", "record", "check",    "support",
     "probe", "def",  "test",     "size",     "table",     "any",    "array",    "view",
     "get",   "set",  "particle", "argument", "load",      "store",  "callback", "math"});
static_assert(names.size() == static_cast<std::size_t>(Operation::math) + 1);

}  // namespace

Operation operation_of(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || callee->isIntrinsic()) return Operation::none;
  llvm::StringRef name = callee->getName();
  if (!name.consume_front("mote.")) return Operation::none;
  const auto* found = std::ranges::find(names, std::string_view(name.split('.').first));
  return found == names.end() ? Operation::none : static_cast<Operation>(found - names.begin());
}

std::string_view name_of(Operation operation) { return names[static_cast<std::size_t>(operation)]; }

bool is_site(Operation operation) { return operation >= Operation::draw && operation <= Operation::probe; }

int id_of(const llvm::Value* call) {
  return static_cast<int>(
      llvm::cast<llvm::ConstantInt>(llvm::cast<llvm::CallInst>(call)->getArgOperand(0))->getSExtValue());
}

}  // namespace mote::ir
