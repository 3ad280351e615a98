#include "ir/value.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <stdexcept>

#include "ir/builder.hpp"

namespace mote::ir {
namespace {

using llvm::CmpInst;
using llvm::Instruction;
namespace intrinsic = llvm::Intrinsic;

Builder& builder_of(std::initializer_list<Value> values) {
  const auto* found = std::ranges::find_if(values, &Value::emitted);
  return (found != values.end() ? *found : *values.begin()).builder();
}

// Brings the operands to the widest type among them.
template <class T, class... Rest>
Builder& unify(Builder& builder, T& first, Rest&... rest) {
  const Machine type = std::max({first.type(), rest.type()...});
  for (T* operand : {&first, &rest...}) {
    if constexpr (std::same_as<T, Real>) {
      *operand = builder.real(*operand, type);
    } else {
      *operand = builder.integer(*operand, type == Machine::none ? Machine::i64 : type);
    }
  }
  return builder;
}

template <class T>
T binary(Instruction::BinaryOps opcode, T a, T b) {
  Builder& builder = unify(builder_of({a, b}), a, b);
  return T({builder, builder.llvm().CreateBinOp(opcode, a.ir(), b.ir())});
}

template <class T, class Fold>
T arithmetic(Instruction::BinaryOps opcode, T a, T b, Fold fold) {
  if (!a.emitted() && !b.emitted()) return fold(a.constant().value_or(0), b.constant().value_or(0));
  return binary(opcode, a, b);
}

template <class T, class Fold>
Bool compare(CmpInst::Predicate relation, T a, T b, Fold fold) {
  if (!a.emitted() && !b.emitted()) return fold(a.constant().value_or(0), b.constant().value_or(0));
  Builder& builder = unify(builder_of({a, b}), a, b);
  return Bool({builder, builder.llvm().CreateCmp(relation, a.ir(), b.ir())});
}

// Calls an intrinsic, and folds the call if its operands are constants.
template <class T>
T call(intrinsic::ID id, llvm::ArrayRef<llvm::Type*> types, std::initializer_list<Value> operands) {
  Builder& builder = builder_of(operands);
  llvm::SmallVector<llvm::Value*> arguments;
  for (const Value& operand : operands) arguments.push_back(operand.ir());
  llvm::CallInst* made = builder.llvm().CreateIntrinsic(id, types, arguments);
  if (llvm::Constant* folded = llvm::ConstantFoldInstruction(made, made->getDataLayout())) {
    made->eraseFromParent();
    return T({builder, folded});
  }
  return T({builder, made});
}

template <class T, class... Rest>
T call(intrinsic::ID id, T first, Rest... rest) {
  unify(builder_of({first, rest...}), first, rest...);
  return call<T>(id, {first.ir()->getType()}, {first, rest...});
}

Int shift(Instruction::BinaryOps opcode, Int a, Int count) {
  if (!a.emitted()) a = count.builder().integer(a, count.type());
  return binary(opcode, a, a.builder().integer(count, a.type()) & (a.type() == Machine::i32 ? 31 : 63));
}

template <class T>
T select_number(Bool condition, T a, T b) {
  if (!condition.emitted() && !a.emitted() && !b.emitted()) return condition.constant() == true ? a : b;
  unify(builder_of({condition, a, b}), a, b);
  return T(select(condition, Value(a), Value(b)));
}

}  // namespace

Builder& Value::builder() const {
  if (builder_ == nullptr) throw std::logic_error("an operation on literals alone has no function to go in");
  return *builder_;
}

Machine Value::type() const { return ir_ != nullptr ? machine_of(ir_->getType()) : Machine::none; }

std::optional<bool> Bool::constant() const {
  if (!emitted()) return literal_;
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(ir());
  return known != nullptr ? std::optional(known->isOne()) : std::nullopt;
}

std::optional<std::int64_t> Int::constant() const {
  if (!emitted()) return literal_;
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(ir());
  return known != nullptr ? std::optional(known->getSExtValue()) : std::nullopt;
}

std::optional<double> Real::constant() const {
  if (!emitted()) return literal_;
  const auto* known = llvm::dyn_cast<llvm::ConstantFP>(ir());
  return known != nullptr ? std::optional(known->getValueAPF().convertToDouble()) : std::nullopt;
}

Bool operator&&(Bool a, Bool b) {
  if (b.constant() && a.emitted()) std::swap(a, b);
  if (const auto known = a.constant()) return *known ? b : (b.emitted() ? b.builder().boolean(a) : a);
  return a.ir() == b.ir() ? a : Bool({a.builder(), a.builder().llvm().CreateAnd(a.ir(), b.ir())});
}

Bool operator||(Bool a, Bool b) {
  if (b.constant() && a.emitted()) std::swap(a, b);
  if (const auto known = a.constant()) return !*known ? b : (b.emitted() ? b.builder().boolean(a) : a);
  return a.ir() == b.ir() ? a : Bool({a.builder(), a.builder().llvm().CreateOr(a.ir(), b.ir())});
}

Bool operator^(Bool a, Bool b) {
  if (!a.emitted() && !b.emitted()) return a.constant() != b.constant();
  Builder& builder = builder_of({a, b});
  return Bool({builder, builder.llvm().CreateXor(builder.boolean(a).ir(), builder.boolean(b).ir())});
}

Bool operator!(Bool a) { return a ^ true; }

Int operator+(Int a, Int b) {
  if (a.type() >= b.type() && b.constant() == 0) return a;
  if (b.type() >= a.type() && a.constant() == 0) return b;
  return arithmetic(Instruction::Add, a, b, std::plus<std::uint64_t>());
}
Int operator-(Int a, Int b) {
  if (a.type() >= b.type() && b.constant() == 0) return a;
  return arithmetic(Instruction::Sub, a, b, std::minus<std::uint64_t>());
}
Int operator*(Int a, Int b) {
  if (a.type() >= b.type() && b.constant() == 1) return a;
  if (b.type() >= a.type() && a.constant() == 1) return b;
  return arithmetic(Instruction::Mul, a, b, std::multiplies<std::uint64_t>());
}
Int operator-(Int a) { return 0 - a; }
Int operator&(Int a, Int b) { return arithmetic(Instruction::And, a, b, std::bit_and()); }
Int operator|(Int a, Int b) { return arithmetic(Instruction::Or, a, b, std::bit_or()); }
Int operator^(Int a, Int b) { return arithmetic(Instruction::Xor, a, b, std::bit_xor()); }
Int operator<<(Int a, Int count) { return shift(Instruction::Shl, a, count); }
Int operator>>(Int a, Int count) { return shift(Instruction::AShr, a, count); }
Int shift_right(Int a, Int count) { return shift(Instruction::LShr, a, count); }
Int rotate_left(Int a, int count) { return call(intrinsic::fshl, a, a, Int(count)); }

Int quotient(Int a, Int b) {
  if (b.constant().value_or(0) > 0) return arithmetic(Instruction::SDiv, a, b, std::divides());
  const Bool undefined = b == 0 || (b == -1 && a == std::numeric_limits<std::int64_t>::min());
  return arithmetic(Instruction::SDiv, a, select(undefined, Int(1), b), std::divides());
}

Bool operator==(Int a, Int b) { return compare(CmpInst::ICMP_EQ, a, b, std::equal_to()); }
Bool operator!=(Int a, Int b) { return compare(CmpInst::ICMP_NE, a, b, std::not_equal_to()); }
Bool operator<(Int a, Int b) { return compare(CmpInst::ICMP_SLT, a, b, std::less()); }
Bool operator<=(Int a, Int b) { return compare(CmpInst::ICMP_SLE, a, b, std::less_equal()); }
Bool operator>(Int a, Int b) { return b < a; }
Bool operator>=(Int a, Int b) { return b <= a; }
Bool unsigned_less(Int a, Int b) { return compare(CmpInst::ICMP_ULT, a, b, std::less<std::uint64_t>()); }
Int min(Int a, Int b) { return call(intrinsic::smin, a, b); }
Int max(Int a, Int b) { return call(intrinsic::smax, a, b); }
Int abs(Int a) { return call<Int>(intrinsic::abs, {a.ir()->getType()}, {a, a.builder().boolean(false)}); }

Real operator+(Real a, Real b) { return arithmetic(Instruction::FAdd, a, b, std::plus()); }
Real operator-(Real a, Real b) { return arithmetic(Instruction::FSub, a, b, std::minus()); }
Real operator*(Real a, Real b) { return arithmetic(Instruction::FMul, a, b, std::multiplies()); }
Real operator/(Real a, Real b) { return arithmetic(Instruction::FDiv, a, b, std::divides()); }
Real operator-(Real a) {
  if (!a.emitted()) return -a.constant().value_or(0);
  return Real({a.builder(), a.builder().llvm().CreateFNeg(a.ir())});
}
Bool operator==(Real a, Real b) { return compare(CmpInst::FCMP_OEQ, a, b, std::equal_to()); }
Bool operator!=(Real a, Real b) { return compare(CmpInst::FCMP_UNE, a, b, std::not_equal_to()); }
Bool operator<(Real a, Real b) { return compare(CmpInst::FCMP_OLT, a, b, std::less()); }
Bool operator<=(Real a, Real b) { return compare(CmpInst::FCMP_OLE, a, b, std::less_equal()); }
Bool operator>(Real a, Real b) { return b < a; }
Bool operator>=(Real a, Real b) { return b <= a; }
Bool is_nan(Real a) { return compare(CmpInst::FCMP_UNO, a, a, std::not_equal_to()); }
Bool is_finite(Real a) { return abs(a) < infinity; }
Real fma(Real a, Real b, Real c) { return call(intrinsic::fma, a, b, c); }
Real sqrt(Real a) { return call(intrinsic::sqrt, a); }
Real abs(Real a) { return call(intrinsic::fabs, a); }
Real floor(Real a) { return call(intrinsic::floor, a); }
Real ceil(Real a) { return call(intrinsic::ceil, a); }
Real round(Real a) { return call(intrinsic::rint, a); }
Real copysign(Real magnitude, Real sign) { return call(intrinsic::copysign, magnitude, sign); }
Real at_least(Real x, Real limit) { return select(x < limit, limit, x); }
Real at_most(Real x, Real limit) { return select(limit < x, limit, x); }

Value select(Bool condition, Value a, Value b) {
  if (const auto known = condition.constant()) return *known ? a : b;
  if (a.ir() == b.ir()) return a;
  return {a.builder(), a.builder().llvm().CreateSelect(condition.ir(), a.ir(), b.ir())};
}

Bool select(Bool condition, Bool a, Bool b) {
  if (const auto known = condition.constant()) return *known ? a : b;
  Builder& builder = condition.builder();
  return Bool(select(condition, Value(builder.boolean(a)), Value(builder.boolean(b))));
}
Int select(Bool condition, Int a, Int b) { return select_number(condition, a, b); }
Real select(Bool condition, Real a, Real b) { return select_number(condition, a, b); }

Int to_int(Bool a) {
  if (!a.emitted()) return a.constant() == true ? 1 : 0;
  return Int({a.builder(), a.builder().llvm().CreateZExt(a.ir(), a.builder().llvm_type(Machine::i64))});
}

Int to_int(Real a) {
  return call<Int>(intrinsic::fptosi_sat, {a.builder().llvm_type(Machine::i64), a.ir()->getType()}, {a});
}

Real to_real(Int a) { return to_real(a, a.emitted() ? a.builder().real_type() : Machine::none); }

Real to_real(Int a, Machine type) {
  if (!a.emitted()) return a.constant().value_or(0);
  return Real({a.builder(), a.builder().llvm().CreateSIToFP(a.ir(), a.builder().llvm_type(type))});
}

Real to_real(Real a, Machine type) { return a.emitted() ? a.builder().real(a, type) : a; }
Real to_double(Real a) { return to_real(a, Machine::f64); }
Real to_working(Real a) { return to_real(a, Machine::none); }
Int resize(Int a, Machine type) { return a.emitted() ? a.builder().integer(a, type) : a; }

Int bits_of(Real a) {
  Builder& builder = a.builder();
  return Int(
      {builder, builder.llvm().CreateBitCast(a.ir(), builder.llvm_type(a.single() ? Machine::i32 : Machine::i64))});
}

Real from_bits(Int a) {
  Builder& builder = a.builder();
  const Machine type = a.type() == Machine::i32 ? Machine::f32 : Machine::f64;
  return Real({builder, builder.llvm().CreateBitCast(a.ir(), builder.llvm_type(type))});
}

}  // namespace mote::ir
