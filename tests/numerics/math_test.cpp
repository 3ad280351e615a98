// The language's math functions against the C library in long double, and their derivatives against differences.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "ir/math/special.hpp"
#include "program.hpp"

namespace mote::ir::testing {
namespace {

using Exact = long double;

// Arguments are uniform between the ends, or if `spread` their logs are.
struct Span {
  double low;
  double high;
  bool spread = false;
};
constexpr Span any_size{1e-320, 1e308, true};

struct Function {
  std::string name;
  std::function<Real(Real, Real)> emit;
  std::function<Exact(Exact, Exact)> exact;
  // The largest error allowed, in units in the last place.
  double ulps;
  std::vector<Span> spans;
  std::vector<Span> second_spans;
};

void PrintTo(const Function& function, std::ostream* stream) { *stream << function.name; }

Function unary(const std::string& name, Real (*emit)(Real), Exact (*exact)(Exact), double ulps,
               const std::vector<Span>& spans) {
  return {name, [emit](Real x, Real) { return emit(x); }, [exact](Exact x, Exact) { return exact(x); }, ulps, spans};
}

Exact python_modulo(Exact a, Exact b) {
  const Exact rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : std::copysign(rest, b);
}

std::vector<Function> functions() {
  const Span near{-4, 4};
  const Span far{-750, 750};
  const Span small{1e-20, 1, true};
  const auto exact_logit = [](Exact p) { return p < 0.25 ? logl(p / (1 - p)) : log1pl((2 * p - 1) / (1 - p)); };
  return {
      unary("exp", exp, expl, 1.5, {near, far, {-105, 90}, any_size}),
      unary("expm1", expm1, expm1l, 2, {near, far, small, any_size}),
      unary("log", log, logl, 1.5, {{0.5, 2}, {0.999, 1.001}, any_size}),
      unary("log1p", log1p, log1pl, 2, {{-1, 2}, small, any_size}),
      unary("sin", sin, sinl, 2, {near, far, {1, 1e15, true}, any_size}),
      unary("cos", cos, cosl, 2, {near, far, {1, 1e15, true}, any_size}),
      unary("tan", tan, tanl, 3.5, {near, far, any_size}),
      unary("tanh", tanh, tanhl, 3, {near, small, any_size}),
      unary("erf", erf, erfl, 2.5, {near, small, any_size}),
      unary("lgamma", lgamma, lgammal, 9, {{0, 4}, {0, 30}, {0.999, 1.001}, {1.999, 2.001}}),
      unary("sigmoid", sigmoid, [](Exact x) { return 1 / (1 + expl(-x)); }, 2.5, {near, far, any_size}),
      unary("logit", logit, exact_logit, 4.5, {{0, 1}, {0.499, 0.501}, any_size}),
      unary("softplus", softplus, [](Exact x) { return x > 50 ? x : log1pl(expl(x)); }, 3.5, {near, far, any_size}),
      {"pow", pow, powl, 2, {{0, 4}, {0.6, 1.5}, any_size}, {near, {-1500, 1500}, {-2, 2}}},
      {"atan2", atan2, atan2l, 3, {near, any_size}, {near, any_size}},
      {"modulo", [](Real a, Real b) { return modulo(a, b); }, python_modulo, 0.501, {far, any_size}, {near, any_size}},
  };
}

template <class T>
double error_in_ulps(double value, Exact exact) {
  const T rounded = static_cast<T>(exact);
  if (std::isnan(value) || std::isnan(exact)) return std::isnan(value) == std::isnan(exact) ? 0 : infinity;
  if (value == rounded && (exact == 0 || std::isinf(rounded))) {
    return std::signbit(value) == std::signbit(rounded) ? 0 : infinity;
  }
  const T size = std::min(std::abs(rounded), std::numeric_limits<T>::max() / 2);
  return static_cast<double>(std::abs(value - exact) / (std::nextafter(size, T{INFINITY}) - size));
}

double pick(const Span& span, std::mt19937_64& generator) {
  std::uniform_real_distribution<double> uniform;
  if (!span.spread) return std::lerp(span.low, span.high, uniform(generator));
  const double size = std::exp(std::lerp(std::log(span.low), std::log(span.high), uniform(generator)));
  return generator() % 2 == 0 ? size : -size;
}

template <class T>
std::vector<double> arguments_of(const Function& function) {
  using Limits = std::numeric_limits<T>;
  std::vector<double> arguments;
  std::vector<double> edges{0,  Limits::denorm_min(), Limits::min(), 1, 2, 3, Limits::max(), infinity, not_a_number,
                            0.5};
  for (std::size_t i = 0, size = edges.size(); i < size; ++i) edges.push_back(-edges[i]);
  for (const double x : edges) {
    for (const double y : edges) arguments.insert(arguments.end(), {x, y});
  }
  std::mt19937_64 generator(1);
  for (std::size_t i = 0; i < function.spans.size(); ++i) {
    for (int k = 0; k < 10000; ++k) {
      arguments.push_back(static_cast<T>(pick(function.spans[i], generator)));
      arguments.push_back(function.second_spans.empty() ? 0
                                                        : static_cast<T>(pick(function.second_spans[i], generator)));
    }
  }
  return arguments;
}

Program program_of(const Function& function, Precision precision, int width = 0) {
  const auto recipe = [&](Builder&, const Reader& read) {
    const Real x = to_working(read());
    return Outputs{function.emit(x, to_working(read()))};
  };
  return Program(recipe, {.precision = precision, .width = width});
}

template <class T>
void check_accuracy(const Function& function, Precision precision) {
  const std::vector<double> arguments = arguments_of<T>(function);
  const Table values = program_of(function, precision).run(arguments);
  double worst = 0;
  std::size_t place = 0;
  for (std::size_t i = 0; i < values.rows(); ++i) {
    const double error = error_in_ulps<T>(values(i, 0), function.exact(arguments[2 * i], arguments[2 * i + 1]));
    if (error > worst) std::tie(worst, place) = std::pair(error, i);
  }
  ::testing::Test::RecordProperty("ulps", std::to_string(worst));
  EXPECT_LE(worst, function.ulps) << "at " << arguments[2 * place] << ", " << arguments[2 * place + 1] << " it gives "
                                  << values(place, 0);
}

class Math : public ::testing::TestWithParam<Function> {};
INSTANTIATE_TEST_SUITE_P(All, Math, ::testing::ValuesIn(functions()), ::testing::PrintToStringParamName());

TEST_P(Math, IsAccurateInDouble) { check_accuracy<double>(GetParam(), Precision::f64); }

TEST_P(Math, IsAccurateInFloat) { check_accuracy<float>(GetParam(), Precision::f32); }

TEST_P(Math, FoldsToTheBitsThatItComputes) {
  const std::vector<double> arguments{0.3, 0.7, 0.9, -2.5, 0, 0.7};
  const Table values = program_of(GetParam(), Precision::f64).run(arguments);
  for (std::size_t i = 0; i < values.rows(); ++i) {
    EXPECT_EQ(GetParam().emit(arguments[2 * i], arguments[2 * i + 1]).constant(), values(i, 0));
  }
}

// The widest vectors may use instructions of their own.
TEST_P(Math, GivesTheSameBitsAtWidthOne) {
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    const std::vector<double> arguments =
        precision == Precision::f64 ? arguments_of<double>(GetParam()) : arguments_of<float>(GetParam());
    const Table wide = program_of(GetParam(), precision).run(arguments);
    const Table narrow = program_of(GetParam(), precision, 1).run(arguments);
    for (std::size_t i = 0; i < wide.rows(); ++i) {
      ASSERT_EQ(error_in_ulps<double>(wide(i, 0), narrow(i, 0)), 0) << "at " << arguments[2 * i];
    }
  }
}

TEST(Math, LgammaReflectsAndGrows) {
  for (const double x : {-0.5, -1e-9, -2.25, -170.3, 1e-300, 1e10, 1e300}) {
    EXPECT_NEAR(*lgamma(x).constant() / std::lgamma(x), 1, 1e-14) << x;
  }
}

// As its shape goes to 0, the upper tail of a gamma law tends to the shape times the exponential integral.
TEST(Math, TailsOfTinyShapesKeepSixDigits) {
  const Module module("tails");
  Builder builder(*module.module, "tails", Control::branching, Precision::f64);
  for (const double shape : {1e-7, 1e-9, 1e-200}) {
    for (const double x : {0.01, 0.9, 30.0}) {
      const double tail = -shape * std::expint(-x);
      EXPECT_NEAR(*log_gamma_tail(shape, builder.real(x), true).constant(), std::log(tail), 2e-6);
      EXPECT_NEAR(*log_gamma_tail(shape, builder.real(x), false).constant() / tail, -1, 2e-6);
    }
  }
}

TEST(Math, WholePowersAreExact) {
  std::vector<double> arguments;
  for (int base = -40; base <= 40; ++base) {
    for (int exponent = 0; exponent < 10; ++exponent) arguments.insert(arguments.end(), {1.0 * base, 1.0 * exponent});
  }
  const Table values = program_of({.emit = pow}, Precision::f64).run(arguments);
  for (std::size_t i = 0; i < values.rows(); ++i) ASSERT_EQ(values(i, 0), powl(arguments[2 * i], arguments[2 * i + 1]));
}

TEST(Math, DividesAsPythonDoes) {
  EXPECT_EQ(floor_divide(Real(-7), Real(2)).constant(), -4);
  EXPECT_EQ(floor_divide(Real(1), Real(0.1)).constant(), 9);
  EXPECT_EQ(floor_divide(Real(-1), Real(infinity)).constant(), -1);
  EXPECT_TRUE(std::isnan(*min(Real(1), Real(not_a_number)).constant()));
  EXPECT_TRUE(std::isnan(*max(Real(not_a_number), Real(1)).constant()));
}

TEST(Math, IntegerArithmeticKnowsWhenItOverflows) {
  using Limits = std::numeric_limits<std::int64_t>;
  __extension__ using Wide = __int128;
  const Module module("integers");
  Builder builder(*module.module, "integers", Control::branching, Precision::f64);
  const auto fits = [](Wide x) { return x >= Limits::min() && x <= Limits::max(); };
  const std::vector<std::int64_t> numbers{
      0, 1, -1, 2, -2, 7, 63, 64, 3037000499, 3037000500, 1LL << 32, -(1LL << 31), Limits::max(), Limits::min()};
  for (const Wide a : numbers) {
    for (const Wide b : numbers) {
      const Int x = builder.integer(static_cast<std::int64_t>(a));
      const Int y = builder.integer(static_cast<std::int64_t>(b));
      SCOPED_TRACE(std::to_string(*x.constant()) + ", " + std::to_string(*y.constant()));
      EXPECT_EQ(sum_fits(x, y).constant(), fits(a + b));
      EXPECT_EQ(difference_fits(x, y).constant(), fits(a - b));
      EXPECT_EQ(product_fits(x, y).constant(), fits(a * b));
      if (b != 0) {
        const Wide rest = (a % b + b) % b;
        EXPECT_EQ(modulo(x, y).constant(), static_cast<std::int64_t>(rest));
        EXPECT_TRUE(!fits((a - rest) / b) || floor_divide(x, y).constant() == (a - rest) / b);
      }
      if (b < 0 || b > 64) continue;
      Wide raised = 1;
      for (int i = 0; i < b && fits(raised); ++i) raised *= a;
      EXPECT_EQ(power_fits(x, y).constant(), fits(raised));
      EXPECT_TRUE(!fits(raised) || power(x, y).constant() == raised);
    }
  }
}

// The operands at which a derivative is tested, and the directions in which they may move.
struct Slope {
  std::string name;
  std::vector<std::vector<double>> points;
  std::vector<std::vector<double>> directions{{1}};
};

TEST(Math, PartialsAgreeWithDifferences) {
  const std::vector<std::vector<double>> line{{-2.3}, {0.2}, {1.7}, {18.5}};
  const std::vector<std::vector<double>> positive{{0.01}, {0.7}, {3.3}, {40}};
  const std::vector<std::vector<double>> pairs{{0.3, 1.9}, {2.6, 0.7}, {1.1, 300}};
  const std::vector<std::vector<double>> plane{{1, 0}, {0, 1}};
  std::vector<Slope> slopes{
      {"logit", {{0.2}, {0.9}}},
      {"log_complement", {{-0.01}, {-5}}},
      {"log_gap", {{0.3, -0.7}, {1.01, 0.01}}, {{1, 1}}},
      {"log_normal_mass", {{-1, 2, 3}, {9, 9.5, 0.5}}, {{1, 0, -1}, {0, 1, 1}}},
      {"log_gamma_tail", {{2.5, 1, 0}, {2.5, 9, 1}, {400, 390, 1}}, {{1, 0, 0}, {0, 1, 0}}},
      {"log_beta_tail",
       {{2.5, 4, 0.25, 0.75, 0}, {0.5, 40, 0.25, 0.75, 1}},
       {{1, 0, 0, 0, 0}, {0, 1, 0, 0, 0}, {0, 0, 1, -1, 0}}},
  };
  for (const char* name :
       {"exp", "expm1", "sin", "cos", "tan", "tanh", "erf", "lgamma", "sigmoid", "softplus", "log_normal_cdf"}) {
    slopes.push_back({name, line});
  }
  for (const char* name : {"log", "log1p", "log_poisson_peak", "log_scaled_bessel"}) slopes.push_back({name, positive});
  for (const char* name :
       {"pow", "atan2", "min", "max", "modulo", "floor_divide", "log_add", "log_beta", "log_von_mises_integral"}) {
    slopes.push_back({name, pairs, plane});
  }
  constexpr double step = 1e-6;
  for (const Slope& slope : slopes) {
    const auto recipe = [&](Builder&, const Reader& read) {
      std::vector<Real> operands(slope.points[0].size());
      for (Real& operand : operands) operand = read();
      const Real result(apply_math(slope.name, {operands.begin(), operands.end()}));
      Outputs outputs{result};
      for (const Real& partial : math_partials(slope.name, operands, result)) outputs.push_back(partial);
      return outputs;
    };
    Program program(recipe);
    for (const auto& point : slope.points) {
      for (const auto& direction : slope.directions) {
        std::vector<double> rows;
        for (const double shift : {0.0, step, -step}) {
          for (std::size_t i = 0; i < point.size(); ++i) rows.push_back(point[i] + shift * direction[i]);
        }
        const Table values = program.run(rows);
        double derivative = 0;
        for (std::size_t i = 0; i < point.size(); ++i) derivative += direction[i] * values(0, i + 1);
        EXPECT_NEAR(derivative, (values(1, 0) - values(2, 0)) / (2 * step), 1e-6 * std::abs(derivative) + 1e-7)
            << slope.name << " at " << point[0];
      }
    }
  }
}

}  // namespace
}  // namespace mote::ir::testing
