// Makes mote trees from the library's code, with arguments filled in and with every span in the Stan source, so that a
// fault inside a library function is reported at its call.
#pragma once

#include <map>

#include "frontend/ast.hpp"

namespace mote::frontend::stan {

template <class Node>
ast::Expr make_expression(const Span& span, Node node) {
  return std::make_shared<const ast::Expression>(ast::Expression{span, std::move(node)});
}

template <class Node>
ast::Block::value_type make_statement(const Span& span, Node node) {
  return std::make_shared<const ast::Statement>(ast::Statement{span, std::move(node)});
}

ast::Expr make_name(const Span& span, std::string_view name);
ast::Expr make_string(const Span& span, std::string text);
ast::Expr make_call(const Span& span, std::string_view callee, const std::vector<ast::Expr>& arguments);
// `a[i][j]` becomes `a[i, j]` where `merge` says that `i` is a single index.
ast::Expr make_index(const Span& span, const ast::Expr& array, std::vector<ast::Subscript> subscripts, bool merge);

using Bindings = std::map<std::string, ast::Expr, std::less<>>;

class Templates {
 public:
  // Each bound expression is evaluated at most once.
  ast::Expr expression(std::string_view code, const Bindings& bindings, const Span& span);
  // The body of one of the prelude's defs, with its arguments put in place of its parameters.
  ast::Block splice(std::string_view name, const std::vector<ast::Expr>& arguments, const Span& span);
  // A stem for an address that nothing else has: "y@12" on line 12.
  std::string address(std::string_view name, const Span& span);

  // The copies of the prelude's defs that the trees call. Their names hold an `@`.
  [[nodiscard]] const std::vector<ast::Function>& functions() const { return functions_; }

 private:
  class Copier;

  std::vector<ast::Function> functions_;
  std::map<std::string, int> addresses_;
};

}  // namespace mote::frontend::stan
