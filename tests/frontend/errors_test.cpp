#include <gmock/gmock.h>

#include "frontend/limits.hpp"
#include "frontend/scopes.hpp"
#include "trees.hpp"

namespace mote::frontend {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct Refusal {
  const char* text;
  const char* place;
  const char* says;
};

void expect_refusals(std::initializer_list<Refusal> refusals) {
  for (const auto& [text, place, says] : refusals) {
    const std::string message = refusal(text);
    EXPECT_THAT(message, StartsWith(std::string(place) + ' ')) << text;
    EXPECT_THAT(message, HasSubstr(says)) << text;
  }
}

std::string repeated(const std::string& text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

TEST(Errors, HabitsFromOtherLanguages) {
  expect_refusals({{"if x > 0:\n  y = 1", "1:9", "no `:`"},
                   {"def f(x):\n  return x", "1:9", "no `:`"},
                   {"model:\n  x = 1", "1:6", "no `:`"},
                   {"model {\n}", "1:7", "indentation makes blocks"},
                   {"y = x ** 2", "1:7", "`^`"},
                   {"y <- 2", "1:1", "assign with `=`"},
                   {"y = a && b", "1:7", "`and`"},
                   {"y = !a", "1:5", "`not`"},
                   {"if a then skip\nelif b then skip", "2:1", "`else if`"},
                   {"y = True", "1:5", "`true`"},
                   {"y = 1 if a else 2", "1:7", "`if c then a else b`"},
                   {"if a = 1 then skip", "1:6", "`==`"},
                   {"for i in 1:n do skip", "1:10", "range(n)"},
                   {"for i in range(0, 9, 2) do skip", "1:22", "no step"},
                   {"while a do break", "1:12", "no `break`"},
                   {"y = np.exp(1)", "1:7", "`.`"},
                   {"// note", "1:1", "`#`"},
                   {"real x", "1:1", "no statement starts with"},
                   {"retrun x", "1:1", "`return`"}});
}

TEST(Errors, Characters) {
  expect_refusals({{"y = f(“a”)", "1:7", "straight quotes"},
                   {"\uFEFFy =\u00A01", "1:4", "non-breaking space"},
                   {"σ = 1 − 2", "1:7", "write `-`"},
                   {"caf\xE9 = 1", "1:4", "UTF-8"},
                   {"y = 2x", "1:5", "`*`"},
                   {"y = 9223372036854775808", "1:5", "too large"},
                   {"y = 1e999", "1:5", "range of a real"},
                   {"y = f(\"a)\n", "1:7", "not closed"},
                   {"y = f(\"a[{i]\")", "1:10", "never closed"},
                   {"y = f(\"a[{i +}]\")", "1:14", "expected an expression"}});
}

TEST(Errors, Layout) {
  expect_refusals({{"y = f(g(1)\nz = 2", "1:6", "never closed"},
                   {"y = 1)", "1:6", "closes nothing"},
                   {"y = f(1]", "1:8", "expected `)`"},
                   {"y = 1 +\n  2", "1:8", "inside open brackets"},
                   {"y = 1\n  z = 2", "2:3", "opens no block"},
                   {"if a then\ny = 1", "1:10", "indented block"},
                   {"if a then\n    y = 1\n  z = 2", "3:3", "matches no block"},
                   {"if a then\n\ty = 1\n        z = 2", "3:1", "tabs and spaces"},
                   {"y = 1\nelse y = 2", "2:1", "no `if`"},
                   {"y = if a then 1", "1:16", "`else`"}});
}

TEST(Errors, MisplacedAndRepeated) {
  expect_refusals({{"# nothing\n", "1:1", "no model"},
                   {"model\n  data y: real", "2:3", "top level"},
                   {"x ~ D\nmodel\n  skip", "1:1", "outside the `model`"},
                   {"model\n  skip\nx = sample(\"x\", D)", "3:1", "outside the `model`"},
                   {"model\n  skip\nmodel\n  skip", "3:1", "line 1"},
                   {"data y: real\ndef y() skip", "2:5", "already declared"},
                   {"data y: real\ny = 1\nmodel\n  skip", "2:1", "already declared"},
                   {"def f(a, a) skip", "1:10", "two parameters"},
                   {"return a, a = 1", "1:11", "two results"},
                   {"f(a = 1, a = 2)", "1:10", "twice"},
                   {"f(a = 1, 2)", "1:10", "cannot follow"},
                   {"pi ~ D", "1:1", "reserved"},
                   {"log(y) ~ D", "1:1", "observe"},
                   {"a[1:3][0] = 1", "1:1", "slice"},
                   {"x = 0,5", "1:6", "end of the statement"},
                   {"x == 1", "1:1", "condition"},
                   {"record a + 1", "1:8", "needs a name"}});
}

TEST(Errors, Declarations) {
  expect_refusals({{"data y", "1:6", "with its type"},
                   {"data y: rael", "1:9", "did you mean `real`"},
                   {"data y: real[*]", "1:13", "second of two"},
                   {"data y: real[2.5]\nskip", "1:14", "whole number"},
                   {"data y: real[len(x)]\nskip", "1:14", "may only use"},
                   {"M = N - 1\ndata y: real[M]", "2:14", "not a plain number"},
                   {"data y: real in (1, 1]\nskip", "1:18", "hold no value"},
                   {"data y: real = z\nskip", "1:16", "a default must"},
                   {"data y: int = 2 ^ 63\nskip", "1:15", "a default must"},
                   {"data y: real[N] of G", "1:17", "category"},
                   {"data y: real[N] every 7", "1:17", "`date` or an `int`"},
                   {"data y: date[N] every 0\nskip", "1:23", "positive"},
                   {"data y: real = 1 = 2", "1:18", "twice"}});
}

TEST(Limits, WhatIsWithinThemIsAccepted) {
  for (const std::string& text :
       {"y = " + repeated("f(", max_nesting) + repeated(")", max_nesting), "y = 1" + repeated(" + x", max_chain),
        repeated("if a then ", max_nesting) + "y = 1" + repeated(" + x", max_chain),
        repeated("if a then y = 1\nelse ", max_chain) + "skip", "y = " + repeated("if a then 1 else ", max_chain) + "0",
        "y = [" + repeated("1, ", 50000) + "]", repeated("y = y + 1\n", 20000)}) {
    EXPECT_TRUE(analyse_scope(parsed(text + "\ny = 0").model, {}, true).variables.contains("y"));
  }
}

TEST(Limits, WhatIsPastThemIsRefused) {
  constexpr int many = 20000;
  for (const char* opening : {"-", "not ", "2 ^ ", "fun x -> ", "if "}) {
    EXPECT_THAT(refusal("y = " + repeated(opening, many) + "1"), HasSubstr("200 deep")) << opening;
  }
  EXPECT_THAT(refusal("y = " + repeated("[", many) + repeated("]", many)), HasSubstr("200 deep"));
  EXPECT_THAT(refusal(repeated("while a do ", many) + "skip"), HasSubstr("200 deep"));
  for (const char* link : {" + x", " < x", "[0]", "()"}) {
    EXPECT_THAT(refusal("y = x" + repeated(link, many)), HasSubstr("1000 terms")) << link;
  }
  EXPECT_THAT(refusal(repeated("if a then skip else ", many) + "skip"), HasSubstr("1000 terms"));
  EXPECT_THAT(refusal("y = " + repeated("(", 20) + "x" + repeated(repeated(" + x", 900) + ")", 20)),
              HasSubstr("1000 terms"));
  EXPECT_THAT(refusal(std::string(max_source_bytes + 1, ' ')), HasSubstr("8 MiB"));
}

}  // namespace
}  // namespace mote::frontend
