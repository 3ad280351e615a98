// Arrays and device memory in generated code. ir/operation.hpp states the rules that handles obey.
#pragma once

#include "ir/builder.hpp"

namespace mote::ir {

Value new_array(Builder& builder, Machine element, Int size, bool zeroed);
Value new_view(Value pointer, Machine element, Int size);
Value get(Value handle, Machine element, Int index);
// Changes the element only in the lanes that are on.
Value set(Value handle, Int index, Value value);

// A run of reals in an array: a vector, or a square matrix of `size` rows, row by row.
struct Vector {
  Value handle;
  Int offset;
  Int size;

  [[nodiscard]] Real operator[](Int i) const { return Real(get(handle, handle.builder().real_type(), offset + i)); }
  [[nodiscard]] Real operator()(Int row, Int column) const { return (*this)[row * size + column]; }
};

// A mutable per-particle array. In a kernel its size must be a constant.
class Buffer {
 public:
  Buffer(Builder& builder, Machine element, Int size, bool zeroed = false);

  [[nodiscard]] Value get(Int index) const { return ir::get(handle(), element_, index); }
  void set(Int index, Value value) const { version_.store(ir::set(handle(), index, value)); }
  [[nodiscard]] Value handle() const { return version_.load(); }
  // Valid until the next `set`.
  [[nodiscard]] Vector vector() const { return {handle(), version_.builder().integer(0), size_}; }

 private:
  Cell version_;
  Machine element_;
  Int size_;
};

Int particle(Builder& builder);
// The launch's word at `position`, read as an i64, an f64 or a pointer.
Value argument(Builder& builder, int position, Machine type);
// An i1 takes one byte.
Value load(Value pointer, Machine element, Int index);
// Writes only in the lanes that are on.
void store(Value pointer, Int index, Value value);

}  // namespace mote::ir
