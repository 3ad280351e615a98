// Math is the same whether it is inlined, called or read from a table of shared work.
#include <gmock/gmock.h>

#include <cmath>

#include "devices.hpp"
#include "ir/math.hpp"

namespace mote::kernels::testing {
namespace {

using ir::Builder;
using ir::Int;
using ir::Machine;
using ir::Real;
using ir::Value;
using ir::Var;
using ::testing::HasSubstr;
using ::testing::Not;

class SharedWork : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, SharedWork, ::testing::ValuesIn(devices_and_widths()),
                         ::testing::PrintToStringParamName());

const std::vector<double> data{1.5, 2, 0.25, 7, 3, 11};

// With an `offset` that is zero but depends on the particle, nothing is shared.
Real nested_sums(Builder& builder, Int place, Value in, Int offset) {
  const Value view = ir::new_view(in, Machine::f64, 6);
  const auto at = [&](Int i) { return Real(ir::get(view, Machine::f64, i + offset)); };
  const Var<Real> total(log(at(builder.integer(3))) * to_real(place));
  builder.for_range(1, 3, [&](Int i) {
    total.set(*total * (1 / at(i)));
    builder.when((place & 1) == 0, [&] {
      builder.for_range(
          -2, 1, [&](Int j) { total.set(select(log(at(i * 3 + j - 1)) > 0.5, *total + exp(-at(j + 2)), -*total)); });
    });
  });
  return *total;
}

Value shared_sums(Builder& builder, Int place, Value in) { return nested_sums(builder, place, in, 0); }

TEST_P(SharedWork, LooksUpFunctionsOfAnIndexThatDiffersBetweenLanes) {
  std::vector<double> wide(40);
  for (std::size_t i = 0; i < wide.size(); ++i) wide[i] = 2 + static_cast<double>(i * i);
  const std::vector<float> narrow(wide.begin(), wide.end());
  for (const std::int64_t size : {3, 16, 17, 32, 33}) {
    const auto formula = [size](Builder& builder, Int place, Value in) -> Value {
      const Real x(ir::get(ir::new_view(in, builder.real_type(), size), builder.real_type(), place ^ 5));
      return to_double(x + log(x));
    };
    const std::vector<double> doubles = run<double>(64, formula, wide);
    const std::vector<double> floats = run<double>(64, formula, narrow, Precision::f32);
    for (std::int64_t place = 0; place < 64; ++place) {
      const double x = wide[std::min(place ^ 5, size - 1)];
      ASSERT_NEAR(doubles[place], x + std::log(x), 1e-12) << size << " " << place;
      ASSERT_NEAR(floats[place], x + std::log(x), 1e-3) << size << " " << place;
    }
  }
}

TEST_P(SharedWork, ReadsTheRowOfAMatrixThatEachLaneChooses) {
  std::vector<double> wide(std::size_t{33} * 7);
  for (std::size_t i = 0; i < wide.size(); ++i) wide[i] = static_cast<double>(i * i % 101);
  const std::vector<float> narrow(wide.begin(), wide.end());
  for (const std::int64_t rows : {1, 3, 4, 5, 9, 16, 17, 32, 33}) {
    constexpr std::int64_t columns = 7;
    const auto formula = [rows](Builder& builder, Int place, Value in) -> Value {
      const Value matrix = ir::new_view(in, builder.real_type(), rows * columns);
      const Int start = min(place ^ 5, rows - 1) * columns;
      const auto element = [&](Int index) { return Real(ir::get(matrix, builder.real_type(), index)); };
      const ir::Var<Real> sum(element(start) - element(start + 2));
      builder.for_range(0, columns, [&](Int k) { sum.set(*sum * 2 + element(start + k)); });
      return to_double(*sum);
    };
    const std::vector<double> doubles = run<double>(64, formula, wide);
    EXPECT_EQ(doubles, run<double>(64, formula, narrow, Precision::f32)) << rows;
    for (std::int64_t place = 0; place < 64; ++place) {
      const std::span row = std::span(wide).subspan(std::min(place ^ 5, rows - 1) * columns, columns);
      double sum = row[0] - row[2];
      for (const double element : row) sum = sum * 2 + element;
      ASSERT_EQ(doubles[place], sum) << rows << " " << place;
    }
  }
}

TEST_P(SharedWork, GivesTheBitsThatEachParticleWouldCompute) {
  const auto unshared = [](Builder& builder, Int place, Value in) {
    return nested_sums(builder, place, in, place >> 40);
  };
  const auto values = run<double>(100, shared_sums, data);
  EXPECT_EQ(values, run<double>(100, unshared, data));
  EXPECT_NEAR(values[3], std::log(7) * 3 / 2 / 0.25, 1e-13);
}

TEST_P(SharedWork, FollowsTheDataFromOneLaunchToTheNext) {
  const Array<double> out(device, 4);
  Array<double> in(device, data);
  const Kernel kernel = device.compile(module_of(shared_sums));
  Queue queue(device);
  for (const double value : {7.0, 9.0}) {
    in.write(std::array{value}, 3);
    queue.launch(kernel, 4, std::array{word(out.data()), word(in.data())});
    EXPECT_NEAR(out.read()[1], std::log(value) / 2 / 0.25, 1e-13);
  }
}

TEST(Tables, LeaveNoMathOrDivisionInTheKernel) {
  const std::string ptx = ptx_text(module_of(shared_sums));
  const std::size_t start = ptx.find(".entry kernel(");
  const std::string kernel = ptx.substr(start, ptx.find("\n}", start) - start);
  EXPECT_THAT(ptx, HasSubstr(".entry tabulate("));
  for (const char* costly : {"fma.", "div.", "rcp.", "call"}) EXPECT_THAT(kernel, Not(HasSubstr(costly)));
}

TEST_P(SharedWork, MathPastTheInliningBudgetIsCalledAndAgreesWithWidthOne) {
  constexpr int steps = 150;
  const Formula chain = [](Builder&, Int place, Value) {
    Real x = to_real(place);
    for (int i = 0; i < steps; ++i) x = log(1 + exp(-x) + i) + 0.01 * x;
    return x;
  };
  const auto values = run<double>(40, chain);
  Device scalar(DeviceKind::cpu, 1, {.width = 1});
  const Array<double> expected(scalar, 40);
  Queue(scalar).launch(scalar.compile(module_of(chain)), 40, std::array{word(expected.data()), Word{0}});
  EXPECT_EQ(values, expected.read());
  double x = 5;
  for (int i = 0; i < steps; ++i) x = std::log(1 + std::exp(-x) + i) + 0.01 * x;
  EXPECT_NEAR(values[5], x, 1e-13);
}

}  // namespace
}  // namespace mote::kernels::testing
