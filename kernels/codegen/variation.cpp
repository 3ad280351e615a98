// Tells the values that differ between lanes from those that all share. Every branch is shared, so data flow decides.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {

using ir::Operation;

bool is_entry(const llvm::Function& function) {
  return function.getName() == kernel_name || function.getName() == tabulate_name;
}

Varying varying_values(llvm::Function& function, Arrays arrays) {
  Varying varying;
  std::vector<const llvm::Value*> pending;
  const auto reach = [&](const llvm::Value* value) {
    if (varying.insert(value).second) pending.push_back(value);
  };
  for (const llvm::CallInst* call : calls_of(function, Operation::particle)) reach(call);
  if (!is_entry(function)) {
    for (const llvm::Argument& parameter : function.args()) reach(&parameter);
  }
  while (!pending.empty()) {
    const llvm::Value* value = pending.back();
    pending.pop_back();
    for (const llvm::User* user : value->users()) {
      const Operation operation = ir::operation_of(user);
      if (operation == Operation::any) continue;
      reach(user);
      if (operation == Operation::store && arrays == Arrays::unplaced &&
          llvm::isa<llvm::AllocaInst>(user->getOperand(0))) {
        reach(user->getOperand(0));
      }
    }
  }
  return varying;
}

void fold_shared_any(llvm::Function& function, bool one_lane) {
  const Varying varying = one_lane ? Varying() : varying_values(function, Arrays::unplaced);
  for (llvm::CallInst* any : calls_of(function, Operation::any)) {
    if (!varying.contains(any->getArgOperand(0))) replace(any, any->getArgOperand(0));
  }
}

}  // namespace mote::kernels::codegen
