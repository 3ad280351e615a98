// The table of `mote.math.*` functions. An entry holds a function's body and its derivatives.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/math.hpp"

namespace mote::ir {

class Operands {
 public:
  explicit Operands(std::span<const Value> values) : values_(values) {}
  Real operator[](std::size_t i) const { return Real(values_[i]); }
  [[nodiscard]] Int integer(std::size_t i) const { return Int(values_[i]); }
  [[nodiscard]] bool integral() const { return values_[0].type() == Machine::i64; }

 private:
  std::span<const Value> values_;
};

// A long body is compiled once and called. The code around a rare call is laid out for when it does not happen.
enum class Placement : std::uint8_t { inlined, called, rare };

using Partials = std::vector<Real>;

struct MathFunction {
  std::string_view name;
  // Lanes that are switched off run it too, so it must end soon whatever its operands.
  std::function<Value(Operands)> body;
  // Absent from functions that only samplers, other bodies or derivatives call.
  std::function<Partials(Operands, Real result)> partials;
  Placement placement = Placement::inlined;
  // By default, the type of the first operand.
  Machine result = Machine::none;
};

std::vector<MathFunction> arithmetic_functions();
std::vector<MathFunction> exponential_functions();
std::vector<MathFunction> trigonometric_functions();
std::vector<MathFunction> gamma_functions();
std::vector<MathFunction> normal_functions();
std::vector<MathFunction> incomplete_functions();
std::vector<MathFunction> von_mises_functions();
std::vector<MathFunction> rejection_functions();

// Each calls `name` on operands brought to the widest type among them. Literals alone give a literal.
Real call_real(std::string_view name, std::vector<Real> operands);
// Works in double, and rounds the result to the operands' type.
Real call_wide(std::string_view name, std::vector<Real> operands);

// The t for which x is the call exp(t), if it is one.
std::optional<Real> exponent_of(Real x);

}  // namespace mote::ir
