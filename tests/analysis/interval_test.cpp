#include "analysis/interval.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/narrowing.hpp"

namespace mote::analysis {
namespace {

using ir::infinity;

class Sampler {
 public:
  double number() {
    constexpr auto edges = std::to_array({0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 3.0, infinity, -infinity});
    return below(2) == 0 ? edges.at(below(edges.size())) : (uniform() - 0.5) * std::pow(10, below(3));
  }

  // An interval, and a member of it.
  std::pair<Interval, double> member(bool with_open_ends) {
    std::array values{number(), number(), number()};
    std::ranges::sort(values);
    const double value = values.at(below(3));
    Interval range{values[0], values[2], below(8) == 0};
    range.low_open = with_open_ends && value != range.low && below(2) == 0;
    range.high_open = with_open_ends && value != range.high && below(2) == 0;
    return {range, range.maybe_nan && below(2) == 0 ? ir::not_a_number : value};
  }

 private:
  std::size_t below(std::size_t count) { return engine_() % count; }
  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }

  std::mt19937_64 engine_{7};
};

std::vector<Op> numeric_operators() {
  std::vector<Op> operators{Op::less, Op::less_equal, Op::equal, Op::is_nan};
  for (int op = static_cast<int>(Op::add); op <= static_cast<int>(Op::lgamma); ++op) {
    if (static_cast<Op>(op) != Op::quotient) operators.push_back(static_cast<Op>(op));
  }
  return operators;
}

std::string text(const Interval& range) {
  return testing::PrintToString(std::tuple(range.low, range.low_open, range.high, range.high_open, range.maybe_nan));
}

TEST(Interval, HoldsEveryMachineResult) {
  Sampler sampler;
  for (const Op op : numeric_operators()) {
    const Node node{.op = op, .kind = op < Op::add ? Kind::boolean : Kind::real};
    for (int trial = 0; trial < 4000; ++trial) {
      const auto [a, x] = sampler.member(false);
      const auto [b, y] = sampler.member(false);
      const auto [c, z] = sampler.member(false);
      const Interval result = rounded(node, image(op, a, b, c), Arithmetic::machine);
      ASSERT_TRUE(result.contains(apply(op, x, y, z)))
          << "operator " << static_cast<int>(op) << " at " << x << ", " << y << " of " << text(a) << text(b)
          << " gives " << text(result);
    }
  }
}

TEST(Interval, KeepsOpenEndsOnlyWhereNoValueAttainsThem) {
  Sampler sampler;
  for (const Op op : numeric_operators()) {
    for (int trial = 0; trial < 4000; ++trial) {
      const auto [a, x] = sampler.member(true);
      const auto [b, y] = sampler.member(true);
      const double value = apply(op, x, y, 1);
      Interval result = image(op, a, b, Interval::point(1));
      // In floating point these reach their limits, which over the reals they do not.
      if (op >= Op::power && std::isfinite(x) && x != 0) result.low_open = result.high_open = false;
      if (op == Op::fma || op == Op::modulo)
        result = rounded({.op = Op::fma, .kind = Kind::real}, result, Arithmetic::machine);
      ASSERT_TRUE(result.contains(value)) << "operator " << static_cast<int>(op) << " at " << x << ", " << y << " of "
                                          << text(a) << text(b) << " gives " << text(result);
    }
  }
}

TEST(Interval, TellsOpenEndsFromClosedOnes) {
  const Interval positive = Interval::open(0, infinity);
  EXPECT_EQ(image(Op::exp, Interval::finite()), positive);
  EXPECT_EQ(image(Op::divide, Interval::point(1), positive), positive);
  EXPECT_EQ(image(Op::multiply, positive, positive), positive);
  EXPECT_EQ(image(Op::sigmoid, Interval::finite()), Interval::open(0, 1));
  EXPECT_EQ(image(Op::floor, Interval::open(0, 3)), (Interval{0, 2}));
  EXPECT_TRUE(square(Interval::finite()).contains(0));
  EXPECT_TRUE(image(Op::log, {0, 1}).contains(-infinity));
  EXPECT_FALSE(image(Op::log, Interval::open(0, 1)).contains(-infinity));
  EXPECT_TRUE(image(Op::sqrt, {-1, 1}).maybe_nan);
}

}  // namespace
}  // namespace mote::analysis
