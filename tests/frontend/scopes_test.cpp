#include "frontend/scopes.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "frontend/walk.hpp"
#include "trees.hpp"

namespace mote::frontend {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Merge merge_at(int line, const std::string& text) {
  const ast::File file = parsed(text);
  for (const auto& [statement, merge] : analyse_scope(file.model, {"y"}, true).merges) {
    if (statement->span.line() == line) return merge;
  }
  throw std::out_of_range("no compound statement there");
}

TEST(Scopes, VariablesAndDraws) {
  const ast::File file =
      parsed("def f(p, z)\n  z ~ D; y[0] ~ D; b = sample(\"b\", D); (c, d[0]) = p; a[0] ~ D; z ~ D\nskip");
  const Scope scope = analyse_scope(file.functions[0], {"y", "z"}, false);
  EXPECT_THAT(scope.variables, ElementsAre("a", "b", "c", "d", "p", "z"));
  EXPECT_THAT(scope.drawn, ElementsAre("z", "b", "a"));
  EXPECT_FALSE(scope.returns);
}

TEST(Scopes, ALoopCarriesWhatALaterIterationReads) {
  const Merge loop =
      merge_at(1, "for t in range(n) do\n  step ~ D\n  x += step\n  a[t] = x\n  y[t] ~ D\n  n = 1\nreturn 0");
  EXPECT_THAT(loop.assigned, ElementsAre("a", "n", "step", "t", "x"));
  EXPECT_THAT(loop.live, ElementsAre("a", "x"));
  EXPECT_THAT(loop.modified, ElementsAre("a"));
}

TEST(Scopes, DrawsAreLiveAtTheEndOnlyWithoutAReturn) {
  EXPECT_THAT(merge_at(1, "if c then x ~ D; z = 1").live, ElementsAre("x"));
  EXPECT_THAT(merge_at(1, "if c then x ~ D; z = 1\nreturn\nf(z)").live, IsEmpty());
}

TEST(Scopes, ManyBranchesEachListTheirOwnVariable) {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += fmt::format("if c then x{} ~ D\n", i);
  const ast::File file = parsed(text);
  const Scope scope = analyse_scope(file.model, {}, true);
  EXPECT_EQ(scope.merges.size(), 5000);
  EXPECT_THAT(scope.merges.at(file.model.body[1234].get()).live, ElementsAre("x1234"));
}

std::string random_block(std::mt19937& random, int depth) {
  std::string text;
  const std::string indent(depth, ' ');
  for (auto count = 1 + (random() % 3); count > 0; --count) {
    const auto a = static_cast<char>('a' + (random() % 5));
    const auto b = static_cast<char>('a' + (random() % 5));
    const auto kind = random() % (depth < 4 ? 12 : 8);
    text += indent;
    if (kind < 6) text += fmt::format("{} ~ {}\n", a, b);
    if (kind == 6) text += fmt::format("{}[0] = 1\n", a);
    if (kind == 7) text += fmt::format("return {}\n", a);
    if (kind == 8) text += fmt::format("while {} do\n", a);
    if (kind == 9) text += fmt::format("for {} in range({}) do\n", a, b);
    if (kind >= 10) text += fmt::format("if {} then\n", a);
    if (kind >= 8) text += random_block(random, depth + 1);
    if (kind == 11) text += indent + "else\n" + random_block(random, depth + 1);
  }
  return text;
}

// The textbook equations, iterated to their fixed point.
Names live_before(const ast::Block& block, Names live, std::map<const ast::Statement*, Names>& at_merge) {
  for (std::size_t i = block.size(); i-- > 0;) {
    const ast::Statement& statement = *block[i];
    const auto* counted = std::get_if<ast::For>(&statement.node);
    const auto* loop = std::get_if<ast::While>(&statement.node);
    if (const auto* branch = std::get_if<ast::If>(&statement.node)) {
      at_merge[&statement] = live;
      Names then = live_before(branch->then, live, at_merge);
      live = live_before(branch->otherwise, live, at_merge);
      live.merge(then);
    } else if (counted != nullptr || loop != nullptr) {
      if (loop != nullptr) live.merge(reads(statement));
      for (Names before{"?"}; before != live;) {
        before = live;
        Names next = live_before(loop != nullptr ? loop->body : counted->body, live, at_merge);
        if (counted != nullptr) next.erase(counted->variable.text);
        live.merge(next);
      }
      at_merge[&statement] = live;
    } else if (std::holds_alternative<ast::Return>(statement.node)) {
      live.clear();
    } else {
      live.erase(writes(statement).front().name);
    }
    live.merge(reads(statement));
  }
  return live;
}

TEST(Scopes, LivenessAgreesWithTheFixedPointOnRandomPrograms) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 1000; ++trial) {
    const std::string text = random_block(random, 0);
    const ast::File file = parsed(text);
    std::map<const ast::Statement*, Names> expected;
    live_before(file.model.body, {}, expected);
    for (const auto& [statement, merge] : analyse_scope(file.model, {}, false).merges) {
      std::vector<std::string> live;
      for (const std::string& name : merge.assigned) {
        if (expected.at(statement).contains(name)) live.push_back(name);
      }
      ASSERT_EQ(merge.live, live) << "line " << statement->span.line() << " of\n" << text;
    }
  }
}

}  // namespace
}  // namespace mote::frontend
