#include <gmock/gmock.h>

#include <cmath>

#include "trees.hpp"

namespace mote::frontend {
namespace {

using testing::ElementsAre;

DataDeclaration declared(const std::string& text) { return parsed(text + "\nskip").data.at(0); }

TEST(Declarations, SizesAndBoundsAreFormulasWithConstantsFolded) {
  const DataDeclaration y = declared("data y: int[N - 1, 2 * K + -7 // 2] in [-top, inf)\nK = 2 ^ 2");
  EXPECT_EQ(y.kind, DataDeclaration::Kind::integer);
  EXPECT_EQ(y.sizes.at(0).kind, Formula::Kind::subtract);
  EXPECT_EQ(y.sizes.at(0).operands.at(0).name, "N");
  EXPECT_EQ(y.sizes.at(1).number, 4);
  const DataBounds bounds = y.bounds.value_or(DataBounds{});
  EXPECT_EQ(bounds.low.operands.at(1).name, "top");
  EXPECT_TRUE(std::isinf(bounds.high.number));
  EXPECT_FALSE(bounds.low_open);
  EXPECT_TRUE(bounds.high_open);
}

TEST(Declarations, Defaults) {
  using Kind = DataLiteral::Kind;
  const auto items = declared("data y: real[N] = [NA, null, NaN, true, -9007199254740993, 1 / sqrt(16)] in (-inf, 1]")
                         .default_value.value_or(DataLiteral{})
                         .items;
  ASSERT_EQ(items.size(), 6);
  for (const int i : {0, 1, 2}) EXPECT_EQ(items[i].kind, Kind::missing);
  EXPECT_EQ(items[3].integer, 1);
  EXPECT_EQ(items[4].integer, -9007199254740993);
  EXPECT_EQ(items[5].kind, Kind::real);
  EXPECT_EQ(items[5].real, 0.25);
}

TEST(Declarations, ColumnsLabelsStepsAndRaggedRows) {
  EXPECT_THAT(declared("data X: real[N, K] from age, \"dose {mg}\", from").columns,
              ElementsAre("age", "dose {mg}", "from"));
  EXPECT_EQ(declared("data data: category[N] of G from ward").label_count, "G");
  EXPECT_EQ(declared("data date: date[T] every 7").every, 7);
  const DataDeclaration rows = declared("data rows: real[T, *]");
  EXPECT_TRUE(rows.ragged);
  EXPECT_EQ(rows.sizes.size(), 1);
}

TEST(Declarations, AnObserveWithoutAValueImpliesData) {
  const ast::File file = parsed(R"(data known: int
def f(i, j) observe("m[{i},{j}]", D); observe("n[0][{j}]", D)
observe("known", D); observe("valued", D, 1); observe("no{i}", D)
observe(if c then "left" else "m[0,0]", D))");
  std::vector<std::string> found;
  for (const DataDeclaration& data : file.data) {
    if (data.implicit) found.push_back(data.name + std::to_string(data.sizes.size()));
  }
  EXPECT_THAT(found, ElementsAre("m2", "n2", "left0"));
  EXPECT_NE(file.data[1].sizes[0].name, file.data[1].sizes[1].name);
}

}  // namespace
}  // namespace mote::frontend
