// Reverse-mode differentiation of flattened code, through guards, loops and arrays.
//
// The function is a sum of terms whose weights are known as they are added. So a loop whose iterations only add
// terms is reversed an iteration at a time, and its body runs once. Any other loop is reversed afterwards, from
// values that are computed again, or else read from a tape. A zero adjoint adds zero, even against NaN.
#pragma once

#include "ir/memory.hpp"

namespace mote::kernels {

// In the function to differentiate: adds weight * value to the sum, in the lanes that are on.
void add_term(ir::Real value, ir::Real weight);
// The same number, with no derivative.
ir::Real held_constant(ir::Real value);

// A function under construction, which has added its terms.
struct Differentiable {
  ir::Builder& builder;
  // A new array of doubles that it only reads.
  ir::Value input;
  // Scalars of its own that the caller wants to see.
  std::vector<ir::Value> outputs;
};

struct Derivative {
  std::vector<ir::Value> outputs;
  // Of the sum, with respect to each element of the input.
  ir::Value gradient;
  // If so the gradient is wrong, though the outputs are right. It is the same in all lanes that run in step.
  ir::Bool out_of_tape;
};

inline constexpr std::int64_t first_tape_room = 32;

// Finishes the function, and emits it at `input` with its gradient, where all lanes of `builder` are on.
// A loop whose length is not a constant has tape for `tape_room` iterations on average.
Derivative differentiate(ir::Builder& builder, const Differentiable& function, ir::Value input, std::int64_t tape_room);

}  // namespace mote::kernels
