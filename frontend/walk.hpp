// Ways to visit the parts of a syntax tree without naming every kind of node.
#pragma once

#include <functional>
#include <set>
#include <string_view>

#include "frontend/ast.hpp"

namespace mote::frontend {

using ExpressionVisitor = std::function<void(const ast::Expr&)>;
// The texts belong to the tree.
using Names = std::set<std::string_view>;

// The expressions directly inside, in the order of the source. Those of a statement include its target.
void for_each_child(const ast::Expression& expression, const ExpressionVisitor& visit);
void for_each_child(const ast::Statement& statement, const ExpressionVisitor& visit);

// `expression` and everything inside it, outermost first.
void for_each_expression(const ast::Expr& expression, const ExpressionVisitor& visit);

// Every statement at any depth, in the order of the source.
void for_each_statement(const ast::Block& block, const std::function<void(const ast::Statement&)>& visit);

// Adds the names that `expression` takes from around it.
void add_free_names(const ast::Expr& expression, Names& names);

// The arguments of `expression` if it calls the name `callee`, and else null.
const std::vector<ast::Argument>* call_of(const ast::Expression& expression, std::string_view callee);

struct Write {
  std::string_view name;
  bool by_element = false;
};

// What the statement itself assigns or has on the left of `~`, leaving its blocks aside.
std::vector<Write> writes(const ast::Statement& statement);

// What the statement itself reads, leaving its blocks aside. Writing an element reads the array.
Names reads(const ast::Statement& statement);

}  // namespace mote::frontend
