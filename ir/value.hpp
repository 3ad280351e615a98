// Scalars whose operators emit IR, so that code which generates a formula reads like the formula.
//
// A C++ literal converts to a value that takes its type from the other operand. Operands of different
// widths give the wider. Nothing here traps or yields poison, because lanes that are switched off compute too.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>

namespace llvm {
class Value;
}

namespace mote::ir {

class Builder;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// The machine types of IR values. Arrays are handles, and share the type of pointers.
enum class Machine : std::uint8_t { none, i1, i32, i64, f32, f64, pointer };

// An SSA value of any type. It has no builder while it is still a literal.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, llvm::Value* ir) : builder_(&builder), ir_(ir) {}
  // For looking at a value, with no way to emit anything from it.
  static Value as_is(llvm::Value* ir) {
    Value value;
    value.ir_ = ir;
    return value;
  }

  [[nodiscard]] Builder& builder() const;
  [[nodiscard]] llvm::Value* ir() const { return ir_; }
  [[nodiscard]] bool emitted() const { return ir_ != nullptr; }
  [[nodiscard]] Machine type() const;

 private:
  Builder* builder_ = nullptr;
  llvm::Value* ir_ = nullptr;
};

class Bool : public Value {
 public:
  Bool() = default;
  explicit Bool(Value value) : Value(value) {}
  template <std::same_as<bool> T>
  Bool(T literal) : literal_(literal) {}  // NOLINT(google-explicit-constructor)
  [[nodiscard]] std::optional<bool> constant() const;

 private:
  bool literal_ = false;
};

// Two's complement, of 64 bits unless it holds the bits of a float. Arithmetic wraps.
class Int : public Value {
 public:
  Int() = default;
  explicit Int(Value value) : Value(value) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Int(T literal) : literal_(static_cast<std::int64_t>(literal)) {}  // NOLINT(google-explicit-constructor)
  [[nodiscard]] std::optional<std::int64_t> constant() const;

 private:
  std::int64_t literal_ = 0;
};

// A float or a double. Operations round as IEEE 754 says, and only `fma` fuses.
class Real : public Value {
 public:
  Real() = default;
  explicit Real(Value value) : Value(value) {}
  template <class T>
    requires(std::floating_point<T> || (std::integral<T> && !std::same_as<T, bool>))
  Real(T literal) : literal_(static_cast<double>(literal)) {}  // NOLINT(google-explicit-constructor)
  [[nodiscard]] std::optional<double> constant() const;
  [[nodiscard]] bool single() const { return type() == Machine::f32; }

 private:
  double literal_ = 0;
};

// `&&` and `||` evaluate both sides.
Bool operator&&(Bool a, Bool b);
Bool operator||(Bool a, Bool b);
Bool operator^(Bool a, Bool b);
Bool operator!(Bool a);

Int operator+(Int a, Int b);
Int operator-(Int a, Int b);
Int operator*(Int a, Int b);
Int operator-(Int a);
Int operator&(Int a, Int b);
Int operator|(Int a, Int b);
Int operator^(Int a, Int b);
// Shift counts are taken modulo the width. `>>` keeps the sign, and `shift_right` fills with zeros.
Int operator<<(Int a, Int count);
Int operator>>(Int a, Int count);
Int shift_right(Int a, Int count);
Int rotate_left(Int a, int count);
// Rounds towards zero. A divisor of 0, or of -1 under the lowest integer, stands in as 1.
Int quotient(Int a, Int b);
Bool operator==(Int a, Int b);
Bool operator!=(Int a, Int b);
Bool operator<(Int a, Int b);
Bool operator<=(Int a, Int b);
Bool operator>(Int a, Int b);
Bool operator>=(Int a, Int b);
Bool unsigned_less(Int a, Int b);
Int min(Int a, Int b);
Int max(Int a, Int b);
Int abs(Int a);

Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
Real operator/(Real a, Real b);
Real operator-(Real a);
// Every comparison with NaN is false, except `!=`.
Bool operator==(Real a, Real b);
Bool operator!=(Real a, Real b);
Bool operator<(Real a, Real b);
Bool operator<=(Real a, Real b);
Bool operator>(Real a, Real b);
Bool operator>=(Real a, Real b);
Bool is_nan(Real a);
Bool is_finite(Real a);
// a * b + c, rounded once.
Real fma(Real a, Real b, Real c);
Real sqrt(Real a);
Real abs(Real a);
Real floor(Real a);
Real ceil(Real a);
// Ties go to the even neighbour.
Real round(Real a);
Real copysign(Real magnitude, Real sign);
// One instruction each. A NaN in `x` stays; a NaN limit is ignored.
Real at_least(Real x, Real limit);
Real at_most(Real x, Real limit);

Bool select(Bool condition, Bool a, Bool b);
Int select(Bool condition, Int a, Int b);
Real select(Bool condition, Real a, Real b);
// Both sides have one type.
Value select(Bool condition, Value a, Value b);

Int to_int(Bool a);
// Rounds towards zero and saturates; NaN gives 0.
Int to_int(Real a);
// In the builder's working precision, unless a type is given.
Real to_real(Int a);
Real to_real(Int a, Machine type);
Real to_real(Real a, Machine type);
Real to_double(Real a);
Real to_working(Real a);
// Sign-extends or truncates.
Int resize(Int a, Machine type);
Int bits_of(Real a);
Real from_bits(Int a);

}  // namespace mote::ir
