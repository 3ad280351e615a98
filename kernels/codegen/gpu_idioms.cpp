// A GPU is bound by the instructions that it issues, and its integer units are 32 bits wide.
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

namespace match = llvm::PatternMatch;

constexpr std::uint64_t low_half = 0xffffffff;

llvm::Value* joined(llvm::IRBuilderBase& builder, llvm::Value* low, llvm::Value* high) {
  auto* halves = llvm::FixedVectorType::get(builder.getInt32Ty(), 2);
  llvm::Value* pair = builder.CreateInsertElement(llvm::PoisonValue::get(halves), low, std::uint64_t{0});
  return builder.CreateBitCast(builder.CreateInsertElement(pair, high, 1), builder.getInt64Ty());
}

// Two funnel shifts, where LLVM would take two 64-bit shifts and a 64-bit addition.
llvm::Value* rotated(llvm::IRBuilderBase& builder, llvm::Value* word, std::uint64_t count) {
  llvm::Value* low = builder.CreateTrunc(word, builder.getInt32Ty());
  llvm::Value* high = builder.CreateTrunc(builder.CreateLShr(word, 32), builder.getInt32Ty());
  if ((count & 32U) != 0) std::swap(low, high);
  auto* type = llvm::FunctionType::get(builder.getInt32Ty(), {low->getType(), low->getType(), low->getType()}, false);
  llvm::InlineAsm* funnel = llvm::InlineAsm::get(type, "shf.l.wrap.b32 $0, $1, $2, $3;", "=r,r,r,n", false);
  const auto shifted = [&](llvm::Value* from, llvm::Value* into) {
    llvm::CallInst* call = builder.CreateCall(funnel, {from, into, builder.getInt32(count & 31U)});
    call->setDoesNotAccessMemory();
    return call;
  };
  llvm::Value* new_low = shifted(high, low);
  return joined(builder, new_low, shifted(low, high));
}

// One instruction gives both halves. Left to LLVM, they become a 64-bit product or two instructions.
llvm::Value* wide_product(llvm::IRBuilderBase& builder, llvm::Value* word, std::uint64_t factor) {
  llvm::Type* half = builder.getInt32Ty();
  auto* type = llvm::FunctionType::get(llvm::StructType::get(half, half), {half, half}, false);
  llvm::InlineAsm* multiply = llvm::InlineAsm::get(
      type, "{ .reg .b64 product; mul.wide.u32 product, $2, $3; mov.b64 {$0, $1}, product; }", "=r,=r,r,r", false);
  llvm::CallInst* halves = builder.CreateCall(multiply, {builder.CreateTrunc(word, half), builder.getInt32(factor)});
  halves->setDoesNotAccessMemory();
  halves->setDoesNotThrow();
  halves->addFnAttr(llvm::Attribute::WillReturn);
  const auto widened = [&](unsigned i) {
    return builder.CreateZExt(builder.CreateExtractValue(halves, i), builder.getInt64Ty());
  };
  llvm::Value* high = builder.CreateShl(widened(1), 32);
  return builder.CreateOr(high, widened(0));
}

}  // namespace

void choose_gpu_idioms(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!instruction.getType()->isIntegerTy(64)) continue;
    llvm::IRBuilder<> builder(&instruction);
    llvm::Value* word = nullptr;
    std::uint64_t constant = 0;
    llvm::Value* better = nullptr;
    if (match::match(&instruction,
                     match::m_FShl(match::m_Value(word), match::m_Deferred(word), match::m_ConstantInt(constant)))) {
      better = rotated(builder, word, constant);
    } else if (match::match(&instruction,
                            match::m_Mul(match::m_And(match::m_Value(word), match::m_SpecificInt(low_half)),
                                         match::m_ConstantInt(constant))) &&
               constant <= low_half) {
      better = wide_product(builder, word, constant);
    }
    if (better == nullptr) continue;
    instruction.replaceAllUsesWith(better);
    instruction.eraseFromParent();
  }
}

void pool_constants(llvm::Module& module) {
  constexpr unsigned constant_space = 4;
  constexpr std::size_t most_constants = 2048;
  llvm::MapVector<llvm::Constant*, std::vector<llvm::Use*>> uses;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (!llvm::isa<llvm::BinaryOperator, llvm::FCmpInst, llvm::IntrinsicInst>(instruction)) continue;
      for (llvm::Use& use : instruction.operands()) {
        auto* constant = llvm::dyn_cast<llvm::ConstantFP>(use.get());
        // An instruction has room for the upper half of a double.
        if (constant == nullptr || !constant->getType()->isDoubleTy() ||
            (constant->getValueAPF().bitcastToAPInt().getZExtValue() & low_half) == 0)
          continue;
        if (uses.size() < most_constants || uses.contains(constant)) uses[constant].push_back(&use);
      }
    }
  }
  if (uses.empty()) return;
  std::vector<llvm::Constant*> values;
  for (const auto& entry : uses) values.push_back(entry.first);
  auto* type = llvm::ArrayType::get(values[0]->getType(), values.size());
  // The module owns it. Were it constant, LLVM would fold the loads back.
  auto* pool = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::ExternalLinkage,
                                        llvm::ConstantArray::get(type, values), "constants", nullptr,
                                        llvm::GlobalValue::NotThreadLocal, constant_space, true);
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (llvm::Use* use : uses[values[i]]) {
      llvm::IRBuilder<> builder(llvm::cast<llvm::Instruction>(use->getUser()));
      use->set(builder.CreateLoad(values[i]->getType(), builder.CreateConstInBoundsGEP2_64(type, pool, 0, i)));
    }
  }
}

}  // namespace mote::kernels::codegen
