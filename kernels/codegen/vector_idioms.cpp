// Exact vector forms of the operations that LLVM 19 scalarises on x86.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <bit>
#include <cmath>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

using llvm::ConstantFP;
using llvm::ConstantInt;
using llvm::Value;

constexpr std::uint64_t low_half = 0xffff'ffff;

// Each half is added to a power of two whose last place is its unit, and the one inexact sum rounds correctly.
Value* doubles_from_integers(llvm::IRBuilderBase& builder, Value* x, llvm::Type* type) {
  Value* low = builder.CreateOr(builder.CreateAnd(x, low_half), std::bit_cast<std::uint64_t>(0x1p52));
  Value* high = builder.CreateXor(builder.CreateLShr(x, 32), std::bit_cast<std::uint64_t>(0x1p84 + 0x1p63));
  Value* upper = builder.CreateFSub(builder.CreateBitCast(high, type), ConstantFP::get(type, 0x1p84 + 0x1p63 + 0x1p52));
  return builder.CreateFAdd(upper, builder.CreateBitCast(low, type));
}

// Right for magnitudes below 2^63.
Value* integers_from_reals(llvm::IRBuilderBase& builder, Value* x, llvm::Type* type) {
  llvm::Type* doubles = x->getType()->getWithNewType(builder.getDoubleTy());
  const auto constant = [&](double value) { return ConstantFP::get(doubles, value); };
  const auto low_bits = [&](Value* whole) {
    return builder.CreateBitCast(builder.CreateFAdd(whole, constant(0x1.8p52)), type);
  };
  Value* whole = builder.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, builder.CreateFPExt(x, doubles));
  Value* high = builder.CreateUnaryIntrinsic(llvm::Intrinsic::floor, builder.CreateFMul(whole, constant(0x1p-32)));
  Value* low = builder.CreateFSub(whole, builder.CreateFMul(high, constant(0x1p32)));
  return builder.CreateOr(builder.CreateShl(low_bits(high), 32), builder.CreateAnd(low_bits(low), low_half));
}

Value* saturated(llvm::IRBuilderBase& builder, Value* x, llvm::Type* type, const Shape& shape) {
  const unsigned bits = type->getScalarSizeInBits();
  const double edge = std::ldexp(1.0, static_cast<int>(bits) - 1);
  Value* result =
      shape.before_avx512 && bits == 64 ? integers_from_reals(builder, x, type) : builder.CreateFPToSI(x, type);
  result = builder.CreateSelect(builder.CreateFCmpOGT(x, ConstantFP::get(x->getType(), -edge)), result,
                                ConstantInt::get(type, llvm::APInt::getSignedMinValue(bits)));
  result = builder.CreateSelect(builder.CreateFCmpOGE(x, ConstantFP::get(x->getType(), edge)),
                                ConstantInt::get(type, llvm::APInt::getSignedMaxValue(bits)), result);
  return builder.CreateSelect(builder.CreateFCmpORD(x, x), result, ConstantInt::get(type, 0));
}

// No processor divides vectors of integers. Below 2^53 a quotient of doubles never rounds up to the next integer.
void divide_as_doubles(llvm::Instruction& division, const Shape& shape) {
  constexpr std::uint64_t exact = std::uint64_t{1} << 53;
  llvm::IRBuilder<> builder(&division);
  llvm::Type* type = division.getType();
  llvm::Type* doubles = type->getWithNewType(builder.getDoubleTy());
  const auto shifted = [&](int i) {
    return builder.CreateAdd(division.getOperand(i), ConstantInt::get(type, exact / 2));
  };
  Value* large = builder.CreateICmpUGE(builder.CreateOr(shifted(0), shifted(1)), ConstantInt::get(type, exact));
  llvm::Instruction* slow = nullptr;
  llvm::Instruction* fast = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(builder.CreateOrReduce(large), &division, &slow, &fast);

  builder.SetInsertPoint(fast);
  const auto real = [&](int i) {
    Value* x = division.getOperand(i);
    return shape.before_avx512 ? doubles_from_integers(builder, x, doubles) : builder.CreateSIToFP(x, doubles);
  };
  Value* ratio = builder.CreateFDiv(real(0), real(1));
  Value* whole = shape.before_avx512 ? integers_from_reals(builder, ratio, type) : builder.CreateFPToSI(ratio, type);
  if (division.getOpcode() == llvm::Instruction::SRem) {
    whole = builder.CreateSub(division.getOperand(0), builder.CreateMul(whole, division.getOperand(1)));
  }
  builder.SetInsertPoint(&division);
  llvm::PHINode* result = builder.CreatePHI(type, 2);
  division.replaceAllUsesWith(result);
  division.moveBefore(slow);
  result->addIncoming(&division, slow->getParent());
  result->addIncoming(whole, fast->getParent());
}

bool is_long_division(const llvm::Instruction& instruction) {
  const unsigned opcode = instruction.getOpcode();
  return (opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem) &&
         instruction.getType()->isIntOrIntVectorTy(64) &&
         !llvm::PatternMatch::match(instruction.getOperand(1), llvm::PatternMatch::m_Power2());
}

Value* idiom_for(llvm::Instruction& instruction, const Shape& shape) {
  llvm::IRBuilder<> builder(&instruction);
  llvm::Type* type = instruction.getType();
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::fptosi_sat) {
    return saturated(builder, call->getArgOperand(0), type, shape);
  }
  if (shape.before_avx512 && llvm::isa<llvm::SIToFPInst>(instruction) && type->getScalarType()->isDoubleTy() &&
      instruction.getOperand(0)->getType()->isIntOrIntVectorTy(64)) {
    return doubles_from_integers(builder, instruction.getOperand(0), type);
  }
  return nullptr;
}

// Between blocks LLVM packs a mask into the narrowest lanes. As full lanes of ones it needs no shuffles.
void carry_masks_in_full_lanes(const std::vector<llvm::Instruction*>& masks, const Shape& shape) {
  if (masks.empty()) return;
  llvm::IRBuilder<> builder(masks.front());
  llvm::Type* type = llvm::FixedVectorType::get(builder.getIntNTy(shape.lanes > 4 ? 32 : 64), shape.lanes);
  llvm::DenseMap<Value*, Value*> full;
  for (llvm::Instruction* mask : masks) {
    const bool joins = llvm::isa<llvm::PHINode>(mask);
    builder.SetInsertPoint(joins ? mask : mask->getNextNode());
    full[mask] = joins ? builder.CreatePHI(type, mask->getNumOperands()) : builder.CreateSExt(mask, type);
  }
  for (llvm::Instruction* mask : masks) {
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(mask)) {
      for (const llvm::Use& incoming : phi->incoming_values()) {
        builder.SetInsertPoint(phi->getIncomingBlock(incoming)->getTerminator());
        Value* value = full.contains(incoming) ? full[incoming] : builder.CreateSExt(incoming, type);
        llvm::cast<llvm::PHINode>(full[phi])->addIncoming(value, phi->getIncomingBlock(incoming));
      }
    }
    for (llvm::Use& use : llvm::make_early_inc_range(mask->uses())) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      const bool local = user->getParent() == mask->getParent() && !llvm::isa<llvm::PHINode>(mask);
      if (local || llvm::isa<llvm::PHINode>(user)) continue;
      builder.SetInsertPoint(user);
      use.set(builder.CreateIsNeg(full[mask]));
    }
  }
}

}  // namespace

void choose_vector_idioms(llvm::Function& function, const Shape& shape) {
  std::vector<llvm::Instruction*> masks;
  std::vector<llvm::Instruction*> divisions;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!instruction.getType()->isVectorTy()) continue;
    if (Value* better = idiom_for(instruction, shape)) {
      instruction.replaceAllUsesWith(better);
      instruction.eraseFromParent();
    } else if (instruction.getType()->isIntOrIntVectorTy(1)) {
      masks.push_back(&instruction);
    } else if (is_long_division(instruction)) {
      divisions.push_back(&instruction);
    }
  }
  for (llvm::Instruction* division : llvm::reverse(divisions)) divide_as_doubles(*division, shape);
  if (shape.before_avx512) carry_masks_in_full_lanes(masks, shape);
}

}  // namespace mote::kernels::codegen
