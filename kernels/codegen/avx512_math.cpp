// Three steps of exp and log in ir/math/exponential.cpp for which AVX-512 has instructions that give the same bits.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "kernels/codegen/passes.hpp"

namespace mote::kernels::codegen {
namespace {

namespace intrinsic = llvm::Intrinsic;

enum class Step : std::uint8_t { none, scale, mantissa, exponent };

Step step_of(const llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  if (name.contains("mote.math.binary_scale.")) return Step::scale;
  if (name.contains("mote.math.binary_mantissa.")) return Step::mantissa;
  return name.contains("mote.math.binary_exponent.") ? Step::exponent : Step::none;
}

llvm::Value* instructions_for(llvm::CallInst& call, Step step) {
  // The interval [3/4, 3/2), and NaN for a negative number.
  constexpr int mantissa_form = 0b1111;
  constexpr int current_rounding = 4;
  llvm::IRBuilder<> builder(&call);
  llvm::Type* type = call.getType();
  const bool single = type->getScalarType()->isFloatTy();
  const auto emit = [&](intrinsic::ID for_float, intrinsic::ID for_double, llvm::SmallVector<llvm::Value*> operands) {
    operands.append({llvm::Constant::getNullValue(type),
                     llvm::Constant::getAllOnesValue(builder.getIntNTy(single ? 16 : 8)),
                     builder.getInt32(current_rounding)});
    return builder.CreateIntrinsic(single ? for_float : for_double, {}, operands);
  };
  const auto exponent = [&](llvm::Value* x) {
    return emit(intrinsic::x86_avx512_mask_getexp_ps_512, intrinsic::x86_avx512_mask_getexp_pd_512, {x});
  };
  llvm::Value* x = call.getArgOperand(0);
  if (step == Step::scale) {
    return emit(intrinsic::x86_avx512_mask_scalef_ps_512, intrinsic::x86_avx512_mask_scalef_pd_512,
                {x, call.getArgOperand(1)});
  }
  llvm::Value* mantissa = emit(intrinsic::x86_avx512_mask_getmant_ps_512, intrinsic::x86_avx512_mask_getmant_pd_512,
                               {x, builder.getInt32(mantissa_form)});
  return step == Step::mantissa ? mantissa : builder.CreateFSub(exponent(x), exponent(mantissa));
}

}  // namespace

void keep_avx512_math(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (step_of(function) == Step::none) continue;
    function.removeFnAttr(llvm::Attribute::AlwaysInline);
    function.addFnAttr(llvm::Attribute::NoInline);
  }
}

void use_avx512_math(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const Step step = step_of(function);
    if (step == Step::none) continue;
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      if (call->getType()->getPrimitiveSizeInBits() == 512) {
        replace(call, instructions_for(*call, step));
      } else {
        llvm::InlineFunctionInfo inlined;
        llvm::InlineFunction(*call, inlined, false, nullptr, false);
      }
    }
  }
}

}  // namespace mote::kernels::codegen
