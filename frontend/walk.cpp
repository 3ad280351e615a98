#include "frontend/walk.hpp"

namespace mote::frontend {
namespace {

class Children {
 public:
  explicit Children(const ExpressionVisitor& visit) : visit_(visit) {}

  void operator()(const ast::Literal& /*leaf*/) const {}
  void operator()(const ast::Name& /*leaf*/) const {}
  void operator()(const ast::String& node) const { each(node.holes); }
  void operator()(const ast::List& node) const { each(node.items); }
  void operator()(const ast::Tuple& node) const { each(node.parts); }
  void operator()(const ast::Unary& node) const { each(node.operand); }
  void operator()(const ast::Binary& node) const { each(node.left, node.right); }
  void operator()(const ast::Comparison& node) const { each(node.operands); }
  void operator()(const ast::Conditional& node) const { each(node.condition, node.then, node.otherwise); }
  void operator()(const ast::Lambda& node) const { each(node.body); }
  void operator()(const ast::Call& node) const { each(node.callee, node.arguments); }
  void operator()(const ast::Index& node) const { each(node.array, node.subscripts); }

  void operator()(const ast::Declare& node) const { each(node.sizes); }
  void operator()(const ast::Assign& node) const { each(node.target, node.value); }
  void operator()(const ast::Draw& node) const {
    each(node.target);
    if (node.declared) each(node.declared->sizes);
    each(node.distribution, node.proposal);
  }
  void operator()(const ast::Evaluate& node) const { each(node.call); }
  void operator()(const ast::If& node) const { each(node.condition); }
  void operator()(const ast::For& node) const { each(node.low, node.high); }
  void operator()(const ast::While& node) const { each(node.condition); }
  void operator()(const ast::Record& node) const { each(node.value); }
  void operator()(const ast::Return& node) const { each(node.results); }
  void operator()(const ast::Probe& node) const { each(node.value); }

 private:
  template <typename... Parts>
  void each(const Parts&... parts) const {
    (part(parts), ...);
  }
  void part(const ast::Expr& expression) const {
    if (expression) visit_(expression);
  }
  void part(const ast::Argument& argument) const { each(argument.value); }
  void part(const ast::Subscript& subscript) const { each(subscript.low, subscript.high); }
  template <typename Item>
  void part(const std::vector<Item>& items) const {
    for (const Item& item : items) part(item);
  }

  const ExpressionVisitor& visit_;
};

const ast::Expression* target_of(const ast::Statement& statement) {
  if (const auto* assign = std::get_if<ast::Assign>(&statement.node)) return assign->target.get();
  if (const auto* draw = std::get_if<ast::Draw>(&statement.node)) return draw->target.get();
  return nullptr;
}

void for_each_place(const ast::Expr& target, const ExpressionVisitor& visit) {
  if (const auto* tuple = std::get_if<ast::Tuple>(&target->node)) {
    for (const ast::Expr& part : tuple->parts) for_each_place(part, visit);
  } else {
    visit(target);
  }
}

}  // namespace

void for_each_child(const ast::Expression& expression, const ExpressionVisitor& visit) {
  std::visit(Children(visit), expression.node);
}

void for_each_child(const ast::Statement& statement, const ExpressionVisitor& visit) {
  std::visit(Children(visit), statement.node);
}

void for_each_expression(const ast::Expr& expression, const ExpressionVisitor& visit) {
  visit(expression);
  for_each_child(*expression, [&](const ast::Expr& child) { for_each_expression(child, visit); });
}

void for_each_statement(const ast::Block& block, const std::function<void(const ast::Statement&)>& visit) {
  for (const auto& statement : block) {
    visit(*statement);
    if (const auto* branch = std::get_if<ast::If>(&statement->node)) {
      for_each_statement(branch->then, visit);
      for_each_statement(branch->otherwise, visit);
    }
    if (const auto* loop = std::get_if<ast::For>(&statement->node)) for_each_statement(loop->body, visit);
    if (const auto* loop = std::get_if<ast::While>(&statement->node)) for_each_statement(loop->body, visit);
  }
}

void add_free_names(const ast::Expr& expression, Names& names) {
  if (const auto* name = std::get_if<ast::Name>(&expression->node)) {
    names.insert(name->text);
  } else if (const auto* lambda = std::get_if<ast::Lambda>(&expression->node)) {
    names.insert(lambda->free_names.begin(), lambda->free_names.end());
  } else {
    for_each_child(*expression, [&](const ast::Expr& child) { add_free_names(child, names); });
  }
}

const std::vector<ast::Argument>* call_of(const ast::Expression& expression, std::string_view callee) {
  const auto* call = std::get_if<ast::Call>(&expression.node);
  const auto* name = call != nullptr ? std::get_if<ast::Name>(&call->callee->node) : nullptr;
  return name != nullptr && name->text == callee ? &call->arguments : nullptr;
}

std::vector<Write> writes(const ast::Statement& statement) {
  if (const auto* declare = std::get_if<ast::Declare>(&statement.node)) return {{declare->name.text}};
  if (const auto* loop = std::get_if<ast::For>(&statement.node)) return {{loop->variable.text}};
  std::vector<Write> written;
  for_each_child(statement, [&](const ast::Expr& child) {
    if (child.get() != target_of(statement)) return;
    for_each_place(child, [&](const ast::Expr& place) {
      const auto* index = std::get_if<ast::Index>(&place->node);
      written.push_back({std::get<ast::Name>((index != nullptr ? index->array : place)->node).text, index != nullptr});
    });
  });
  return written;
}

Names reads(const ast::Statement& statement) {
  Names names;
  for_each_child(statement, [&](const ast::Expr& child) {
    if (child.get() != target_of(statement)) {
      add_free_names(child, names);
      return;
    }
    for_each_place(child, [&](const ast::Expr& place) {
      if (std::holds_alternative<ast::Index>(place->node)) add_free_names(place, names);
    });
  });
  return names;
}

}  // namespace mote::frontend
