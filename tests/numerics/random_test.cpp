#include "ir/random.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "program.hpp"
#include "statistics.hpp"

namespace mote::ir::testing {
namespace {

constexpr std::size_t particles = 1 << 18;

// The answers are those published with Random123.
TEST(Philox, GivesTheKnownAnswers) {
  const auto answer = [&](std::uint64_t key, std::uint64_t low, std::uint64_t high) {
    const auto recipe = [&](Builder& builder, const Reader&) {
      const auto [first, second] = philox(builder.integer(key), low, high);
      return Outputs{first & 0xffffffff, shift_right(first, 32), second & 0xffffffff, shift_right(second, 32)};
    };
    return Program(recipe).run({}, 1).cells;
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(answer(0, 0, 0), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(answer(-1, -1, -1), ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
  EXPECT_THAT(answer(0x299f31d0'a4093822, 0x85a308d3'243f6a88, 0x03707344'13198a2e),
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

// Each pair of columns, of one row and of neighbouring rows, must fill a grid evenly.
void expect_independent_uniforms(const Table& draws) {
  constexpr std::size_t side = 16;
  const std::vector<double> even(side * side, 1.0 / (side * side));
  for (std::size_t lag = 0; lag < 2; ++lag) {
    for (std::size_t a = 0; a < draws.columns; ++a) {
      for (std::size_t b = lag == 0 ? a + 1 : 0; b < draws.columns; ++b) {
        std::vector<double> counts(side * side);
        const auto cell = [&](std::size_t row, std::size_t column) {
          return std::min(static_cast<std::size_t>(draws(row, column) * side), side - 1);
        };
        for (std::size_t i = 0; i + 1 < draws.rows(); i += 2) ++counts[cell(i, a) * side + cell(i + lag, b)];
        EXPECT_LT(std::abs(misfit(counts, even)), most_misfit) << "columns " << a << " and " << b << ", lag " << lag;
      }
    }
  }
}

TEST(Random, NeighbouringParticlesSitesStreamsAndSeedsAreIndependent) {
  const auto recipe = [](Builder& builder, const Reader&) {
    Random random(1, particle(builder), 0);
    Outputs draws{random.uniform(), random.uniform(), random.uniform(), to_real(random.bits() & 15) / 16};
    random.restart(1, particle(builder), 1);
    draws.push_back(random.uniform());
    random.restart(2, particle(builder), 0);
    draws.push_back(random.uniform());
    return draws;
  };
  expect_independent_uniforms(Program(recipe).run({}, particles));
}

TEST(Random, NormalsAreIndependentAlsoWhereSomeLanesSkipOne) {
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    const auto recipe = [](Builder& builder, const Reader&) {
      Random random(3, particle(builder), 0);
      Outputs draws{random.normal(), random.normal(), random.normal()};
      builder.when(random.uniform() < 0.5, [&] { random.normal(); });
      draws.insert(draws.end(), {random.normal(), random.normal()});
      return draws;
    };
    Table draws = Program(recipe, {precision}).run({}, particles);
    for (double& z : draws.cells) z = std::erfc(-z / std::sqrt(2.0)) / 2;
    expect_independent_uniforms(draws);
  }
}

TEST(Random, ExtremeWordsStayInsideTheRange) {
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    // From the states (0, 0) and (-1, 1), the first word is all zeros and all ones.
    const auto recipe = [](Builder&, const Reader& read) {
      const Int first = to_int(read());
      const std::array state{first, -first};
      return Outputs{Random(state).uniform(), Random(state).symmetric(), Random(state).exponential(),
                     Random(state).normal()};
    };
    const Table draws = Program(recipe, {precision}).run({0, -1});
    for (std::size_t i = 0; i < 2; ++i) {
      EXPECT_TRUE(draws(i, 0) > 0 && draws(i, 0) < 1);
      EXPECT_LT(std::abs(draws(i, 1)), 1);
      EXPECT_TRUE(draws(i, 2) > 0 && draws(i, 2) < 37);
      EXPECT_TRUE(draws(i, 3) != 0 && std::abs(draws(i, 3)) < 9);
    }
  }
}

}  // namespace
}  // namespace mote::ir::testing
