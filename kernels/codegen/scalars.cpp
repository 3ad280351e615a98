// The last `mote.*` calls, on values that all lanes share or in code that has one lane.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <stdexcept>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

using ir::Operation;

constexpr unsigned nvptx_global_memory = 1;

llvm::Value* address_of(llvm::IRBuilderBase& builder, llvm::CallInst* access, llvm::Type* element, const Shape& shape) {
  llvm::Value* pointer = access->getArgOperand(0);
  if (shape.gpu && !llvm::isa<llvm::AllocaInst>(pointer)) {
    pointer = builder.CreateAddrSpaceCast(pointer, builder.getPtrTy(nvptx_global_memory));
  }
  return builder.CreateGEP(element, pointer, access->getArgOperand(1));
}

void lower_load(llvm::CallInst* call, const Shape& shape) {
  llvm::IRBuilder<> builder(call);
  llvm::LoadInst* load = builder.CreateLoad(call->getType(), address_of(builder, call, call->getType(), shape));
  if (call->doesNotAccessMemory()) {
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(call->getContext(), {}));
  }
  replace(call, load);
}

void lower_store(llvm::CallInst* call, const Shape& shape) {
  llvm::IRBuilder<> builder(call);
  llvm::Value* predicate = call->getArgOperand(3);
  if (predicate != builder.getTrue()) builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(predicate, call, false));
  llvm::Value* value = call->getArgOperand(2);
  builder.CreateStore(value, address_of(builder, call, value->getType(), shape));
  call->eraseFromParent();
}

void lower_callbacks(llvm::Function& function) {
  constexpr unsigned first_value = 3;
  const std::vector<llvm::CallInst*> calls = calls_of(function, Operation::callback);
  if (calls.empty()) return;
  unsigned most = 1;
  for (const llvm::CallInst* call : calls) most = std::max(most, call->arg_size() - first_value);
  llvm::IRBuilder<> builder(&function.getEntryBlock().front());
  llvm::Value* values = builder.CreateAlloca(llvm::ArrayType::get(builder.getDoubleTy(), most));
  auto* type = llvm::FunctionType::get(builder.getVoidTy(),
                                       {builder.getPtrTy(), builder.getPtrTy(), builder.getInt64Ty()}, false);
  for (llvm::CallInst* call : calls) {
    builder.SetInsertPoint(call);
    for (unsigned i = first_value; i < call->arg_size(); ++i) {
      builder.CreateStore(call->getArgOperand(i),
                          builder.CreateConstGEP1_32(builder.getDoubleTy(), values, i - first_value));
    }
    builder.CreateCall(type, builder.CreateBitOrPointerCast(call->getArgOperand(1), builder.getPtrTy()),
                       {builder.CreateBitOrPointerCast(call->getArgOperand(2), builder.getPtrTy()), values,
                        builder.CreateSExt(call->getArgOperand(0), builder.getInt64Ty())});
    call->eraseFromParent();
  }
}

}  // namespace

void lower_scalar_calls(llvm::Function& function, const Shape& shape) {
  fold_shared_any(function, true);
  for (llvm::CallInst* call : calls_of(function, Operation::load)) lower_load(call, shape);
  // From the end, so that splitting a block moves each instruction once.
  const std::vector<llvm::CallInst*> stores = calls_of(function, Operation::store);
  for (llvm::CallInst* call : llvm::reverse(stores)) lower_store(call, shape);
  lower_callbacks(function);
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (ir::operation_of(&instruction) == Operation::none) continue;
    const llvm::Function* callee = llvm::cast<llvm::CallInst>(instruction).getCalledFunction();
    if (callee->isDeclaration()) throw std::logic_error("a kernel calls " + callee->getName().str());
  }
}

}  // namespace mote::kernels::codegen
