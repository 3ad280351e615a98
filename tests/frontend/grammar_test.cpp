#include <gmock/gmock.h>

#include <random>

#include "trees.hpp"

namespace mote::frontend {
namespace {

using testing::ElementsAre;
using Pairs = std::initializer_list<std::pair<const char*, const char*>>;

void expect_expressions(Pairs pairs) {
  for (const auto& [text, tree] : pairs) EXPECT_EQ(show(parsed_expression(text)), tree) << text;
}

// The first statement keeps leading assignments from becoming constants.
void expect_statements(Pairs pairs) {
  for (const auto& [text, tree] : pairs) {
    ast::Block body = parsed(std::string("start()\n") + text).model.body;
    body.erase(body.begin());
    EXPECT_EQ(show(body), std::string("{") + tree + "}") << text;
  }
}

TEST(Expressions, OperatorsBindAsInPython) {
  expect_expressions({{"-2 ^ 2", "(-(2 ^ 2))"},
                      {"2 ^ -1 * 3", "((2 ^ (-1)) * 3)"},
                      {"a ^ b ^ c", "(a ^ (b ^ c))"},
                      {"-7 // 2", "((-7) // 2)"},
                      {"a - b - c * d % e @ f / g", "((a - b) - ((((c * d) % e) @ f) / g))"},
                      {"a < b + 1 <= c != d", "(a < (b + 1) <= c != d)"},
                      {"not a == b and c or not d and e", "(((not (a == b)) and c) or ((not d) and e))"},
                      {"x<-1", "(x < (-1))"},
                      {"+a * -b[0] ^ 2", "(a * (-(b[0] ^ 2)))"}});
}

TEST(Expressions, IfAndFunStandAnywhereAndReachAsFarAsTheyCan) {
  expect_expressions(
      {{"1 + if a then 2 else 3 * 4", "(1 + (if a then 2 else (3 * 4)))"},
       {"if a then 1 else if b then 2 else 3", "(if a then 1 else (if b then 2 else 3))"},
       {"if a then fun x -> x else fun (x, y) -> -x", "(if a then (fun (x) -> x) else (fun (x, y) -> (-x)))"},
       {"f(fun () -> 1, sd = if a then b else c)(2)", "f((fun () -> 1), sd=(if a then b else c))(2)"}});
}

TEST(Expressions, LiteralsAndBrackets) {
  expect_expressions({{"[1, 1., .5, 2.5e-3, 1E3, 1_000, true,]", "[1, 1.0, 0.5, 0.0025, 1000.0, 1000, true]"},
                      {"(9223372036854775807, -inf, [])", "(9223372036854775807, (-inf), [])"},
                      {"m[1:, :n, :, i][a[[0]]]", "m[1:, :n, :, i][a[[0]]]"},
                      {"σ_1 * größe", "(σ_1 * größe)"},
                      {"'x[{2*i}, {j}] # kept'", "\"x[{(2 * i)}, {j}] # kept\""}});
}

TEST(Expressions, SpansCoverTheirText) {
  const ast::Expr product = parsed_expression("(a + b) * f(\"é[{ i + 1 }]\")");
  EXPECT_EQ(product->span.column(), 1);
  const auto& call = std::get<ast::Call>(std::get<ast::Binary>(product->node).right->node);
  const Span& hole = std::get<ast::String>(call.arguments[0].value->node).holes[0]->span;
  EXPECT_EQ(hole.text(), "i + 1");
  EXPECT_EQ(hole.column(), 18);
}

TEST(Expressions, AClosureKnowsItsFreeNames) {
  const ast::Expr outer = parsed_expression("fun f -> fun x -> f(x + k, \"{a}\") + (fun k -> k + z)(y)");
  EXPECT_THAT(std::get<ast::Lambda>(outer->node).free_names, ElementsAre("a", "k", "y", "z"));
}

TEST(Statements, Assignments) {
  expect_statements({{"x[t] ~ D via Q", "x[t] ~ D via Q"},
                     {"a: real[n, 2] ~ D", "a: real[n, 2] ~ D"},
                     {"a: int[n] = e; b: bool;", "a: int[n]; a = e; b: bool[]"},
                     {"(p, (q, r[0])) = e", "(p, (q, r[0])) = e"},
                     {"p, q = q, p", "(p, q) = (q, p)"},
                     {"m[i][j] -= a + b", "m[i, j] = (m[i, j] - (a + b))"},
                     {"n[pick()] += 1", "index@10 = pick(); n[index@10] = (n[index@10] + 1)"},
                     {"record x, twice = 2 * x; skip", "record x=x; record twice=(2 * x)"}});
}

TEST(Statements, EveryLayoutOfIf) {
  for (const char* text : {"if a then f() else if b then g() else h()", "if a then f()\nelse if b then g()\nelse h()",
                           "if a then f(); else if b then g();\nelse h()", "if a then f() else if b then g()\nelse h()",
                           "if a\n  then f()\n  else if b then g()\n    else h()",
                           "if a then\n  f()\n\n # note\nelse if b then\n\tg()\nelse\n    h()",
                           "if a then f() else\n  if b then g()\n  else h()"}) {
    expect_statements({{text, "if a {f()} {if b {g()} {h()}}"}});
  }
}

TEST(Statements, OneLineBodies) {
  expect_statements({{"if a then f(); g() else h(); k()\nl()", "if a {f(); g()} {h(); k()}; l()"},
                     {"if a then if b then f() else g()", "if a {if b {f()} {g()}} {}"},
                     {"if a then if b then f()\nelse g()", "if a {if b {f()} {}} {g()}"},
                     {"if a then if b then\n  f()\nelse g()", "if a {if b {f()} {}} {g()}"},
                     {"if a then\n  if b then f()\nelse g()", "if a {if b {f()} {}} {g()}"},
                     {"if a then x = if b then 1 else 2 else skip", "if a {x = (if b then 1 else 2)} {}"},
                     {"for i in range(1, n) do while c do f(); g()\nh()", "for i 1:n {while c {f(); g()}}; h()"},
                     {"for i in range(n) do if a then f() else g()", "for i :n {if a {f()} {g()}}"}});
}

TEST(Statements, ResultsAreNamed) {
  expect_statements({{"return x", "return x=x"},
                     {"return a[0]", "return value=a[0]"},
                     {"return (a, b)", "return value=(a, b)"},
                     {"return a, b = 1, f(c,\n   d)", "return a=a, b=1, f(c, d)=f(c, d)"},
                     {"if a then return else return", "if a {return } {return }"}});
  EXPECT_EQ(show(parsed("def f(x) return x, x\nf(1)").functions[0].body), "{return value=(x, x)}");
}

TEST(Statements, ContextualKeywordsAreNamesElsewhere) {
  for (const std::string name : {"data", "model", "guide", "range", "from", "of", "via", "date", "record", "real",
                                 "int", "category", "every", "skip", "end", "elif", "NA"}) {
    std::string text = "@ ~ D(@) via @\n@ = 1\n@: real[2]\n@[0] += @\nrecord @\nfor @ in range(@) do skip\nreturn @";
    for (std::size_t at = 0; (at = text.find('@')) != std::string::npos;) text.replace(at, 1, name);
    EXPECT_EQ(refusal(text), "accepted") << name;
  }
}

TEST(Files, LineEndsAndMarksMakeNoDifference) {
  for (const char* text :
       {"\uFEFFif a then\r\n\tf(1,\r\n2)\r\n", "if a then\r f(1, # one\r2)", "  if a then\n    f(1, 2)\n  "}) {
    EXPECT_EQ(show(parsed(text).model.body), "{if a {f(1, 2)} {}}");
  }
}

TEST(Files, BlocksAndConstants) {
  const ast::File file = parsed("k = 2\ndef f(x)\n  return x\nmodel\n  x ~ D\nguide\n  x ~ Q\nj = f(k)");
  EXPECT_EQ(show(file.constants), "{k = 2; j = f(k)}");
  EXPECT_EQ(show(file.model.body), "{x ~ D}");
  EXPECT_EQ(show(file.guide.value_or(ast::Function{}).body), "{x ~ Q}");
}

TEST(Files, WithoutAModelBlockOnlyFixedAssignmentsAreConstants) {
  const ast::File file = parsed(
      "s = 1; k = 2; t = s + k; u = sample(\"u\", D); v = f(1); w = k\n"
      "s ~ D\nlate = 3\nbase = 4\nscale = base * 2\ndef f(x) return x * scale");
  EXPECT_EQ(show(file.constants), "{k = 2; w = k; base = 4; scale = (base * 2)}");
  EXPECT_EQ(show(file.model.body), "{s = 1; t = (s + k); u = sample(\"u\", D); v = f(1); s ~ D; late = 3}");
}

TEST(Files, AnyRowOfTokensIsParsedOrRefusedAndWhatParsesPrintsBackTheSame) {
  const std::vector<std::string> words{"x", "f", "1", "2.5", "(",    ")",  "[",     "]",    ",",      ":",    "-",
                                       "^", "*", "<", "not", "and",  "if", "then",  "else", "fun",    "->",   "\"{x}\"",
                                       "=", "~", ";", "\n",  "\n  ", "do", "while", "def",  "return", "data", "real"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text = "return ";
    for (auto count = 1 + (random() % 7); count > 0; --count) text += words[random() % words.size()] + ' ';
    if (refusal(text) != "accepted") continue;
    const ast::File file = parsed(text);
    for (const ast::Argument& result : std::get<ast::Return>(file.model.body.front()->node).results) {
      EXPECT_EQ(show(parsed_expression(show(result.value))), show(result.value)) << text;
      ++accepted;
    }
  }
  EXPECT_GT(accepted, 300);
}

}  // namespace
}  // namespace mote::frontend
