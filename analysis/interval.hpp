// Sets of numbers as intervals, and what each operator makes of them.
#pragma once

#include "analysis/operator.hpp"
#include "ir/value.hpp"

namespace mote::analysis {

// Booleans are 0 and 1. An end at infinity is open unless the value itself can be infinite. The intervals of
// machine arithmetic have closed ends only. The default is the empty set.
struct Interval {
  double low = ir::infinity;
  double high = -ir::infinity;
  bool maybe_nan = false;
  bool low_open = false;
  bool high_open = false;

  static Interval point(double value);
  static Interval open(double low, double high) { return {low, high, false, true, true}; }
  static Interval finite() { return open(-ir::infinity, ir::infinity); }
  static Interval anything() { return {-ir::infinity, ir::infinity, true}; }
  static Interval truth(bool can_be_false, bool can_be_true) { return {can_be_false ? 0. : 1., can_be_true ? 1. : 0.}; }

  // Whether it holds any value besides NaN.
  [[nodiscard]] bool has_numbers() const { return low < high || (low == high && !low_open && !high_open); }
  [[nodiscard]] bool empty() const { return !has_numbers() && !maybe_nan; }
  [[nodiscard]] bool is_point() const { return low == high && has_numbers() && !maybe_nan; }
  [[nodiscard]] bool contains(double value) const;
  [[nodiscard]] bool maybe_infinite() const { return contains(ir::infinity) || contains(-ir::infinity); }
  [[nodiscard]] bool can_be_true() const { return contains(1); }
  [[nodiscard]] bool can_be_false() const { return contains(0); }
  [[nodiscard]] bool is_true() const { return can_be_true() && !can_be_false(); }

  bool operator==(const Interval&) const = default;
};

Interval join(const Interval& a, const Interval& b);
Interval meet(const Interval& a, const Interval& b);
// The numbers that are less, or with `or_equal` no greater, than some member; and the reverse.
Interval below(const Interval& bound, bool or_equal);
Interval above(const Interval& bound, bool or_equal);
// The integers in it.
Interval whole(const Interval& a);

// The results of a pure operator over the extended reals, with each end rounded to the nearest double.
Interval image(Op op, const Interval& a, const Interval& b = {}, const Interval& c = {});
// The same for one value times itself.
Interval square(const Interval& a);

}  // namespace mote::analysis
