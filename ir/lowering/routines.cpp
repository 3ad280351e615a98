#include "ir/lowering/routines.hpp"

#include <algorithm>

#include "frontend/walk.hpp"
#include "ir/lowering/names.hpp"

namespace mote::ir {
namespace {

constexpr std::string_view running_variable = "not returned";

template <class Node>
ast::Expr expression(const Span& span, Node node) {
  return std::make_shared<ast::Expression>(ast::Expression{span, std::move(node)});
}

template <class Node>
std::shared_ptr<const ast::Statement> statement(const Span& span, Node node) {
  return std::make_shared<ast::Statement>(ast::Statement{span, std::move(node)});
}

ast::Expr variable(const Span& span, std::string_view name) { return expression(span, ast::Name{std::string(name)}); }

auto set_running(const Span& span, bool value) {
  return statement(span, ast::Assign{variable(span, running_variable), expression(span, ast::Literal{value})});
}

bool may_return(const ast::Block& block) {
  bool found = false;
  frontend::for_each_statement(
      block, [&](const ast::Statement& one) { found = found || std::holds_alternative<ast::Return>(one.node); });
  return found;
}

bool always_returns(const ast::Block& block) {
  return std::ranges::any_of(block, [](const auto& one) {
    const auto* branch = std::get_if<ast::If>(&one->node);
    return std::holds_alternative<ast::Return>(one->node) ||
           (branch != nullptr && always_returns(branch->then) && always_returns(branch->otherwise));
  });
}

// Rewrites a body so that nothing runs after a `return`. What follows an `if` with a returning arm moves into
// the other arm; anything else tests a flag. A `def` assigns its result, and the model records its own.
class ReturnRemover {
 public:
  explicit ReturnRemover(bool reports) : reports_(reports) {}

  ast::Block run(const ast::Function& function) {
    ast::Block body = rewrite(function.body, true, 0);
    if (flagged_) body.insert(body.begin(), set_running(function.name.span, true));
    if (!reports_ && has_result_) {
      const Span& span = function.name.span;
      body.push_back(statement(span, ast::Return{{{.value = variable(span, result_variable)}}}));
    }
    return body;
  }

 private:
  // `last` says that the function ends with this block.
  ast::Block rewrite(std::span<const ast::Block::value_type> block, bool last, int depth) {
    constexpr int most_returns = 1000;
    ast::Block result;
    for (std::size_t i = 0; i < block.size(); ++i) {
      if (!may_return({block[i]})) {
        result.push_back(block[i]);
        continue;
      }
      if (depth > most_returns) throw Error(block[i]->span, "a function may have at most 1000 early returns");
      append_returning(result, *block[i], block.subspan(i + 1), last, depth + 1);
      break;
    }
    return result;
  }

  void append_returning(ast::Block& result, const ast::Statement& one, std::span<const ast::Block::value_type> rest,
                        bool last, int depth) {
    const Span& span = one.span;
    if (const auto* leave = std::get_if<ast::Return>(&one.node)) {
      has_result_ = has_result_ || !leave->results.empty();
      if (reports_) {
        for (const ast::Argument& value : leave->results)
          result.push_back(statement(span, ast::Record{value.name, value.value, true}));
      } else if (!leave->results.empty()) {
        result.push_back(statement(span, ast::Assign{variable(span, result_variable), leave->results[0].value}));
      }
      flagged_ = flagged_ || !last;
      if (!last) result.push_back(set_running(span, false));
      return;
    }
    const ast::Expr running = variable(span, running_variable);
    if (const auto* branch = std::get_if<ast::If>(&one.node)) {
      ast::If arms = *branch;
      if (const bool first = always_returns(arms.then); first || always_returns(arms.otherwise)) {
        ast::Block& other = first ? arms.otherwise : arms.then;
        other.insert(other.end(), rest.begin(), rest.end());
        rest = {};
      }
      const bool ends = last && rest.empty();
      result.push_back(statement(
          span, ast::If{arms.condition, rewrite(arms.then, ends, depth), rewrite(arms.otherwise, ends, depth)}));
    } else if (const auto* loop = std::get_if<ast::For>(&one.node)) {
      const auto guarded = statement(span, ast::If{running, rewrite(loop->body, false, depth), {}});
      result.push_back(statement(span, ast::For{loop->variable, loop->low, loop->high, {guarded}}));
    } else {
      const auto& repeat = std::get<ast::While>(one.node);
      const ast::Expr both =
          expression(repeat.condition->span, ast::Binary{ast::BinaryOperator::logical_and, running, repeat.condition});
      result.push_back(statement(span, ast::While{both, rewrite(repeat.body, false, depth)}));
    }
    if (!rest.empty()) result.push_back(statement(span, ast::If{running, rewrite(rest, last, depth), {}}));
  }

  bool reports_;
  bool flagged_ = false;
  bool has_result_ = false;
};

Routine prepare(const ast::Function& function, const std::set<std::string>& data, bool is_entry) {
  const bool returns = may_return(function.body);
  Routine routine{{function.name, function.parameters, ReturnRemover(is_entry).run(function)}, {}};
  routine.scope = frontend::analyse_scope(routine.function, data, is_entry && !returns);
  routine.scope.returns = returns;
  return routine;
}

}  // namespace

Routines::Routines(const ast::File& file) : naming(file) {
  std::set<std::string> data;
  for (const DataDeclaration& declaration : file.data) {
    if (!declaration.implicit) data.insert(declaration.name);
  }
  constants = prepare({.body = file.constants}, data, true);
  model = prepare(file.model, data, true);
  if (file.guide) guide = prepare(*file.guide, data, true);
  for (const ast::Function& function : file.functions) functions[function.name.text] = prepare(function, data, false);
  check_names(file, *this);
}

}  // namespace mote::ir
