// Finds and makes the `mote.*` calls that stand for memory access and lane numbers until the end of the pipeline.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

llvm::Value* emit_call(llvm::IRBuilderBase& builder, const llvm::Twine& stem, llvm::Type* element, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> operands, llvm::MemoryEffects effects) {
  std::string name = stem.str();
  llvm::raw_string_ostream(name) << '.' << *element;
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::Function* callee = module.getFunction(name);
  if (callee == nullptr) {
    llvm::SmallVector<llvm::Type*> types;
    for (const llvm::Value* operand : operands) types.push_back(operand->getType());
    callee = llvm::Function::Create(llvm::FunctionType::get(result, types, false), llvm::Function::ExternalLinkage,
                                    name, module);
    callee->setDoesNotThrow();
    callee->setWillReturn();
    callee->setMemoryEffects(effects);
    if (effects.doesNotAccessMemory()) {
      callee->setSpeculatable();
    } else {
      callee->addParamAttr(0, llvm::Attribute::NoCapture);
    }
  }
  return builder.CreateCall(callee, operands);
}

}  // namespace

std::vector<llvm::CallInst*> calls_of(llvm::Function& function, ir::Operation operation) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (ir::operation_of(&instruction) == operation) calls.push_back(llvm::cast<llvm::CallInst>(&instruction));
  }
  return calls;
}

llvm::Value* emit_argument(llvm::IRBuilderBase& builder, int position, llvm::Type* type) {
  return emit_call(builder, "mote.argument", type, type, {builder.getInt32(position)}, llvm::MemoryEffects::none());
}

llvm::Value* emit_lanes_from(llvm::IRBuilderBase& builder, llvm::Value* first) {
  return emit_call(builder, "mote.particle.from", first->getType(), first->getType(), {first},
                   llvm::MemoryEffects::none());
}

llvm::Type* stored_type(llvm::Type* type) {
  return type->isIntegerTy(1) ? llvm::Type::getInt8Ty(type->getContext()) : type;
}

llvm::Value* emit_load(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::Value* pointer, llvm::Value* index,
                       bool constant) {
  llvm::Type* stored = stored_type(type);
  llvm::Value* value =
      emit_call(builder, constant ? "mote.load.constant" : "mote.load.stored", stored, stored, {pointer, index},
                constant ? llvm::MemoryEffects::none() : llvm::MemoryEffects::argMemOnly(llvm::ModRefInfo::Ref));
  return stored == type ? value : builder.CreateIsNotNull(value);
}

void emit_store(llvm::IRBuilderBase& builder, llvm::Value* pointer, llvm::Value* index, llvm::Value* value,
                llvm::Value* predicate) {
  llvm::Type* stored = stored_type(value->getType());
  emit_call(builder, "mote.store.stored", stored, builder.getVoidTy(),
            {pointer, index, builder.CreateZExt(value, stored), predicate}, llvm::MemoryEffects::argMemOnly());
}

std::int64_t short_range(const llvm::Value* index) {
  const auto* clamp = llvm::dyn_cast<llvm::IntrinsicInst>(index);
  if (clamp == nullptr || clamp->getIntrinsicID() != llvm::Intrinsic::umin) return 0;
  const auto* last = llvm::dyn_cast<llvm::ConstantInt>(clamp->getArgOperand(1));
  return last != nullptr && last->getValue().ult(short_table) ? last->getSExtValue() + 1 : 0;
}

void replace(llvm::CallInst* call, llvm::Value* value) {
  call->replaceAllUsesWith(value);
  call->eraseFromParent();
}

}  // namespace mote::kernels::codegen
