// The operators that the IR's instructions, intrinsics and calls come down to, and what they do to numbers.
#pragma once

#include <cstdint>

namespace mote::analysis {

enum class Op : std::uint8_t {
  constant,
  // An instruction that no analysis knows: it may have any value.
  opaque,
  // Stands before a loop's phis.
  loop,
  // (initial, next)
  phi,
  // A draw, observation, factor, condition, record, check or probe; and the call that follows the first two.
  site,
  support,
  size,
  // (size)
  table,
  // (size, zeroed)
  array,
  // (handle, index)
  get,
  // (handle, index, value, predicate)
  set,
  // (value): the same value, which over the reals lies in Flow::promises[id], though its code does not show that.
  promise,
  // (value, predicate)
  def,

  // The rest are functions of their operands. These two pass a value on: as a condition, or to another type.
  test,
  copy,
  select,
  both,
  either,
  invert,
  less,
  less_equal,
  equal,
  unsigned_less,
  is_nan,
  // Whether integer arithmetic stays within 64 bits.
  fits,

  add,
  subtract,
  multiply,
  divide,
  negate,
  fma,
  min,
  max,
  abs,
  copysign,
  floor,
  ceil,
  round,
  truncate,
  quotient,
  floor_divide,
  modulo,
  power,

  sqrt,
  exp,
  expm1,
  log,
  log1p,
  tanh,
  erf,
  sigmoid,
  logit,
  softplus,
  sin,
  cos,
  tan,
  atan2,
  lgamma,
};

constexpr bool is_pure(Op op) { return op >= Op::test; }
constexpr bool passes_on(Op op) { return op == Op::def || op == Op::test || op == Op::copy; }
constexpr bool is_comparison(Op op) { return op >= Op::less && op <= Op::unsigned_less; }
// Strictly, over the reals, wherever it is defined.
constexpr bool is_increasing(Op op) { return op >= Op::sqrt && op <= Op::softplus; }

// A pure operator in double precision. Booleans are 0 and 1, and integers are exact up to 2^53.
double apply(Op op, double a, double b = 0, double c = 0);

}  // namespace mote::analysis
