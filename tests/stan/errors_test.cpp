// What is wrong with a Stan program, or beyond mote, is refused with its cause and place.
#include <gmock/gmock.h>

#include <random>

#include "programs.hpp"

namespace mote::testing {
namespace {

using ::testing::HasSubstr;

void expect_errors(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [text, message] : cases) EXPECT_THAT(error_of(text), HasSubstr(message)) << text;
}

std::string generated(const std::string& statements) { return "generated quantities {\n" + statements + " }"; }

TEST(Errors, NameWhatIsNotCovered) {
  expect_errors({
      {generated("real x = ode_rk45(f, 1);"), "model.stan:2:10: error: mote does not cover `ode_rk45`"},
      {generated("real x = bessel_first_kind(1, 2);"), "2:10: error: `bessel_first_kind` is not defined"},
      {generated("complex z;"), "2:1: error: mote does not cover the type `complex`"},
      {generated("real x = (1, 2);"), "does not cover tuples"},
      {generated("real x = f(1).2;"), "does not cover tuples"},
      {"model { real x; x <- 1; }", "no longer assigns with `<-`"},
      {"#include other.stan", "does not cover `#include`"},
      {"model { target += target(); }", "does not cover reading `target`"},
      {"functions { real f(real x); } model { ; target += 1; }", "`f` has no body"},
      {"functions { real f(real x) { return f(x); } } model { target += f(1); }", "recursion is not allowed: f -> f"},
      {"parameters { real x; }", "1:14: error: this has no proper prior"},
  });
}

TEST(Errors, OfSyntax) {
  expect_errors({
      {"", "this file has no model"},
      {"model { } data { }", "they go in the order"},
      {"model { real x = 1 }", "expected `;`, but found `}`"},
      {"model { /* ", "never closed"},
      {"model { real x = $; }", "`$` has no meaning"},
      {"model { real x__; }", "two underscores"},
      {"data { matrix[2] m; }", "takes two sizes"},
      {generated("real x = " + std::string(1000, '(')), "nested more than 200 deep"},
  });
}

TEST(Errors, OfTypesAndScopes) {
  expect_errors({
      {generated("int n = 1.5;"), "the value of `n` must be int, but this is real"},
      {generated("vector[2] v; v = v';"), "`v` is vector, but the value is row_vector"},
      {generated("vector[2] v; v = v * v;"), "no `*` for (vector, vector)"},
      {generated("vector[2] v; v = v + v';"), "no `+` for (vector, row_vector)"},
      {generated("vector[2] v; real x = v[1, 1];"), "too many indices"},
      {generated("real sigma; real x = sigmaa;"), "did you mean `sigma`"},
      {generated("real x; { real x; }"), "already declared, on line 2"},
      {generated("target += 1;"), "only the model block"},
      {generated("break;"), "inside a loop"},
      {"parameters { real x; } model { x = 1; }", "`x`, from line 1, cannot be assigned here"},
      {"parameters { int n; }", "cannot be an integer"},
      {"parameters { real x; } model { x ~ poisson(1); }", "a distribution of ints, but this is real"},
      {"parameters { real x; } model { x ~ nromal(0, 1); }", "did you mean `normal_lpdf`"},
      {"model { real x = normal_rng(0, 1); }", "may call `normal_rng`"},
      {"model { real<lower=0> x; }", "cannot have a constraint"},
      {"functions { real f(int n) { if (n) return 1; } } model { target += 1; }", "may end without returning"},
  });
}

TEST(Errors, OfARunUseStansIndices) {
  expect_errors({
      {generated("vector[2] v; real x = v[0];"), "the index 0 is out of range in `v[0]`"},
      {generated("matrix[2, 2] m; real x = m[2, 3];"), "`m[2,3]`"},
      {generated("vector[2] v; real x = sum(v[2:3]);"), "the slice 2:3"},
      {generated("real x = dirichlet_lpdf([0.5, 0.5] | [1, -1]);"), "element 2 is -1"},
      {generated("real<upper=1> x = 2;"), "`x` must be at most 1, but holds 2"},
      {generated("matrix[2, 2] m;\nmatrix[2, 2] x = diag_pre_multiply([1, 2, 3], m);"),
       "3:18: error: the sizes disagree"},
      {R"(transformed data { if (1) reject("only ", 3, " rows"); } model { target += 1; })", "only 3 rows"},
  });
  EXPECT_THAT(error_of("data { vector<lower=0>[2] v; }", {{"v", {1.0, -1.0}}}), HasSubstr("v[2]"));
  EXPECT_THAT(error_of("data { vector[2] v; }", Data().add_text("v\n1\nx\n", "data.csv")), HasSubstr("v[2]"));
  EXPECT_THAT(error_of("data { array[2] int k; }", json(R"({"k": [1, 2.5]})")), HasSubstr("k[2]"));
  EXPECT_THAT(error_of("data { array[2] int k; }", {{"k", {1.0, 2.5}}}), HasSubstr("k[2]"));
  EXPECT_THAT(error_of("data { simplex[2] p; }", {{"p", {0.5, 0.25}}}),
              HasSubstr("must be a simplex, but sums to 0.75"));
}

TEST(Errors, AreAllThatADamagedProgramGives) {
  const std::vector<std::string> pieces{"functions {",
                                        "real f(vector v) {",
                                        "return sum(v);",
                                        "} }",
                                        "data {",
                                        "int<lower=1> N;",
                                        "vector[N] y;",
                                        "}",
                                        "parameters {",
                                        "simplex[",
                                        "N",
                                        "]",
                                        "p",
                                        ";",
                                        "real<lower=0> s;",
                                        "}",
                                        "model {",
                                        "for (n in 1:N)",
                                        "y",
                                        "[n]",
                                        "~",
                                        "normal(",
                                        "p[n]",
                                        ",",
                                        "s",
                                        ")",
                                        "T[0, ]",
                                        ";",
                                        "target +=",
                                        "f(",
                                        "p",
                                        ")",
                                        "'",
                                        ";",
                                        "}"};
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<std::string> damaged = pieces;
    damaged[random() % pieces.size()] = pieces[random() % pieces.size()];
    damaged[pieces.size() - 3].clear();
    std::string text;
    for (const std::string& piece : damaged) text += piece + " ";
    try {
      emit(stan(text), {}, Stage::cfg);
    } catch (const Error& error) {
      EXPECT_EQ(error.diagnostic().span.source->name(), "model.stan") << text;
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_LT(refused, 2000);
}

}  // namespace
}  // namespace mote::testing
