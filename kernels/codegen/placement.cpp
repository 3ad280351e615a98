// Lays arrays out as [slot][lane], so that lanes which use the same index touch neighbouring memory.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

// The bytes of one particle's arrays that stay on the stack.
constexpr std::int64_t stack_limit = 1024;
constexpr std::int64_t cache_line = 64;

std::int64_t bytes_of(const llvm::AllocaInst* array) {
  return static_cast<std::int64_t>(array->getDataLayout().getTypeAllocSize(array->getAllocatedType()).getFixedValue());
}

// Element i of a lane moves to `base`[i * stride + lane]. No other lane writes there, so a store needs no mask,
// which would keep the processor from forwarding it to the next load.
void interleave(llvm::AllocaInst* array, llvm::Value* base, llvm::Value* stride, llvm::Value* lane) {
  for (llvm::User* user : llvm::to_vector(array->users())) {
    auto* access = llvm::cast<llvm::CallInst>(user);
    llvm::IRBuilder<> builder(access);
    llvm::Value* index = builder.CreateAdd(builder.CreateMul(access->getArgOperand(1), stride), lane);
    access->setArgOperand(0, base);
    access->setArgOperand(1, index);
    if (ir::operation_of(access) == ir::Operation::store && access->getArgOperand(3) != builder.getTrue()) {
      llvm::Value* value = access->getArgOperand(2);
      llvm::Value* old = emit_load(builder, value->getType(), base, index);
      access->setArgOperand(2, builder.CreateSelect(access->getArgOperand(3), value, old));
      access->setArgOperand(3, builder.getTrue());
    }
  }
  array->eraseFromParent();
}

}  // namespace

std::int64_t place_arrays(llvm::Function& function, const Shape& shape) {
  std::vector<llvm::AllocaInst*> arrays;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    if (auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) arrays.push_back(array);
  }
  if (arrays.empty()) return 0;
  std::ranges::stable_sort(arrays, {}, bytes_of);
  for (llvm::AllocaInst* array : arrays) array->moveBefore(&function.getEntryBlock().front());

  const Varying varying = shape.width() == 1 ? Varying() : varying_values(function, Arrays::unplaced);
  llvm::IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  std::int64_t stack = 0;
  std::int64_t workspace = 0;
  for (llvm::AllocaInst* array : arrays) {
    const std::int64_t copies = varying.contains(array) ? shape.width() : 1;
    const std::int64_t bytes = static_cast<std::int64_t>(llvm::alignTo(bytes_of(array) * copies, cache_line));
    llvm::Value* stride = builder.getInt64(copies);
    llvm::Value* lane = copies > 1 ? emit_lanes_from(builder, builder.getInt64(0)) : builder.getInt64(0);
    llvm::Value* base = nullptr;
    stack += bytes_of(array);
    if (stack <= stack_limit || !is_entry(function)) {
      base = new llvm::AllocaInst(llvm::ArrayType::get(builder.getInt8Ty(), bytes), 0, nullptr,
                                  llvm::Align(shape.gpu ? sizeof(double) : cache_line), "", array->getIterator());
    } else {
      llvm::Value* offset = builder.getInt64(workspace);
      if (shape.gpu) {
        stride = emit_thread_count(builder);
        lane = emit_thread_number(builder);
        offset = builder.CreateMul(offset, stride);
      }
      base = builder.CreatePtrAdd(function.getArg(workspace_parameter), offset);
      workspace += bytes;
    }
    interleave(array, base, stride, lane);
  }
  return workspace;
}

}  // namespace mote::kernels::codegen
