// What the lowering can tell about a value before anything runs, looking through assignments and into data.
#pragma once

#include <optional>
#include <unordered_map>

#include "ir/program.hpp"

namespace mote::ir {

// The integers [first, second).
using IndexRange = std::pair<std::int64_t, std::int64_t>;

class Constants {
 public:
  explicit Constants(const Program& program) : program_(program) {}

  // The constant that `value` equals, or else `value`.
  template <class T>
  T fold(T value) {
    return value.emitted() ? T(fold_value(value)) : value;
  }
  // The value before it was assigned to any variable.
  static Value source_of(Value value);
  // a - b, as a constant where it is one.
  Int difference(Int a, Int b);
  bool equal(Int a, Int b);

  std::optional<IndexRange> range_of(Int value);
  // Notes that a counter or a length stays in [low, high) wherever it is used.
  void bound(Int counter, Int low, Int high);
  // The same for an element of a table, which lies between the least and the greatest. Does nothing for other values.
  void bound_element(Int value);

 private:
  Value fold_value(Value value);
  llvm::Value* evaluate(Value value);
  llvm::Value* read(Value handle, Int index, Machine element);
  // `value` as another value plus a constant.
  std::pair<llvm::Value*, std::int64_t> split(Int value);

  std::optional<IndexRange> range_of_sum(Int value);

  const Program& program_;
  int open_sums_ = 0;
  // Null for a value that is no constant.
  std::unordered_map<const llvm::Value*, llvm::Value*> known_;
  std::unordered_map<const llvm::Value*, IndexRange> counters_;
};

// The element of a table whose values are at hand, as a constant of the given type.
Value table_element(Builder& builder, const Table& table, std::size_t index, Machine element);

}  // namespace mote::ir
