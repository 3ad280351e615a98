// The forms that the lowering goes through, and the verifier that guards the last.
#include "ir/flatten.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "frontend/parser.hpp"
#include "ir/lower.hpp"
#include "ir/region.hpp"

namespace mote::ir {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

ast::File parse(const std::string& text) { return frontend::parse_file(std::make_shared<Source>("m.mote", text)); }

constexpr const char* branching = "x ~ Normal(0, 1)\nif x > 0 then y = 1 else y = 2\nreturn y\n";

TEST(Flatten, TurnsACheapBranchIntoASelect) {
  EXPECT_THAT(lower_to_cfg(parse(branching), {}).ir.text(), HasSubstr("br i1"));
  const std::string flat = lower(parse(branching), {}).ir.text();
  EXPECT_THAT(flat, Not(HasSubstr("br i1")));
  EXPECT_THAT(flat, HasSubstr("select i1"));
}

TEST(Flatten, GuardsACostlyBranch) {
  const Program program = lower(parse("x ~ Normal(0, 1)\nif x > 0 then y ~ Gamma(2, 1)\nreturn x\n"), {});
  const Region region = region_of(*program.model);
  const auto guard =
      std::ranges::find_if(region, [](const Node& node) { return std::holds_alternative<Branch>(node); });
  ASSERT_NE(guard, region.end());
  EXPECT_EQ(operation_of(std::get<Branch>(*guard).condition), Operation::any);
}

TEST(Verifier, RefusesEachEarlierForm) {
  const auto refusal = [](const char* text) { return ThrowsMessage<std::logic_error>(HasSubstr(text)); };
  const Program branch = lower_to_cfg(parse(branching), {});
  EXPECT_THAT([&] { verify_flattened(*branch.model); }, refusal("still in memory"));
  promote_cells(*branch.model);
  EXPECT_THAT([&] { verify_flattened(*branch.model); }, refusal("branch apart"));
  const Program loop = lower_to_cfg(parse("x ~ Normal(0, 1)\nwhile x > 0 do x -= 1\n"), {});
  promote_cells(*loop.model);
  EXPECT_THAT([&] { verify_flattened(*loop.model); }, refusal("leave a loop apart"));
}

TEST(Lowering, FusesWorkOnRowsOfData) {
  const ast::File file = parse(
      "data X: real[N, K]\ndata y: real[N]\nbeta: real[K] ~ Normal(0, 1)\nmu = X @ beta + 1\ny ~ Normal(2 * mu, "
      "exp(mu))\n");
  const auto text_for = [&](std::int64_t rows) {
    Dataset data{.arrays = {{.name = "X", .shape = {rows, 3}, .reals = std::vector<double>(3 * rows)},
                            {.name = "y", .shape = {rows}, .reals = std::vector<double>(rows)}},
                 .sizes = {{"N", rows}, {"K", 3}}};
    return lower(file, {.dataset = std::make_shared<Dataset>(std::move(data))}).ir.text();
  };
  const std::string text = text_for(100'000);
  EXPECT_THAT(text, Not(::testing::ContainsRegex("mote.array.f64\\(i32 [0-9]+, i64 [0-9][0-9]")));
  EXPECT_EQ(std::ranges::count(text, '\n'), std::ranges::count(text_for(1000), '\n'));
}

}  // namespace
}  // namespace mote::ir
