#include "frontend/stan/templates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/parser.hpp"
#include "frontend/stan/library.hpp"
#include "frontend/walk.hpp"

namespace mote::frontend::stan {
namespace {

const ast::Function* find_in_prelude(std::string_view name) {
  static const ast::File prelude = parse_file(std::make_shared<Source>("prelude", std::string(prelude_text())));
  const auto found =
      std::ranges::find_if(prelude.functions, [&](const ast::Function& one) { return one.name.text == name; });
  return found == prelude.functions.end() ? nullptr : &*found;
}

const std::string& callee_of(const ast::Call& call) { return std::get<ast::Name>(call.callee->node).text; }

ast::Lambda make_lambda(std::vector<ast::Identifier> parameters, ast::Expr body) {
  Names free;
  add_free_names(body, free);
  for (const ast::Identifier& parameter : parameters) free.erase(parameter.text);
  return {std::move(parameters), std::move(body), {free.begin(), free.end()}};
}

// Whether putting the arguments in place would evaluate each just once, where it stands.
bool reads_each_once(const ast::Expr& code, const Bindings& bindings) {
  std::multiset<std::string_view> names;
  bool has_lambda = false;
  for_each_expression(code, [&](const ast::Expr& part) {
    if (const auto* name = std::get_if<ast::Name>(&part->node)) names.insert(name->text);
    has_lambda = has_lambda || std::holds_alternative<ast::Lambda>(part->node);
  });
  return !has_lambda && std::ranges::all_of(bindings, [&](const auto& one) { return names.count(one.first) == 1; });
}

}  // namespace

class Templates::Copier {
 public:
  Copier(Templates& templates, Bindings bindings, Span span, bool splices = false)
      : templates_(templates), bindings_(std::move(bindings)), span_(std::move(span)), splices_(splices) {}

  ast::Expr copy(const ast::Expr& expression) {
    return expression ? std::visit([&](const auto& node) { return copy_of(node); }, expression->node) : nullptr;
  }

  ast::Block copy(const ast::Block& block) {
    ast::Block result;
    for (const auto& statement : block) {
      const auto* evaluate = std::get_if<ast::Evaluate>(&statement->node);
      const auto* call = evaluate != nullptr ? &std::get<ast::Call>(evaluate->call->node) : nullptr;
      if (call != nullptr && (callee_of(*call).starts_with("draw_") || callee_of(*call).starts_with("check_"))) {
        std::ranges::copy(templates_.splice(callee_of(*call), arguments_of(*call), span_), std::back_inserter(result));
      } else {
        ast::Statement changed{span_, statement->node};
        std::visit([&](auto& node) { change(node); }, changed.node);
        result.push_back(std::make_shared<const ast::Statement>(std::move(changed)));
      }
    }
    return result;
  }

 private:
  std::vector<ast::Expr> copy(std::vector<ast::Expr> expressions) {
    for (ast::Expr& expression : expressions) expression = copy(expression);
    return expressions;
  }

  [[nodiscard]] std::vector<ast::Identifier> moved(std::vector<ast::Identifier> names) const {
    for (ast::Identifier& name : names) name.span = span_;
    return names;
  }

  std::vector<ast::Expr> arguments_of(const ast::Call& call) {
    std::vector<ast::Expr> arguments;
    for (const ast::Argument& argument : call.arguments) arguments.push_back(copy(argument.value));
    return arguments;
  }

  ast::Expr copy_of(const ast::Literal& node) { return make_expression(span_, node); }
  ast::Expr copy_of(const ast::String& node) { return make_expression(span_, node); }
  ast::Expr copy_of(const ast::List& node) { return make_expression(span_, ast::List{copy(node.items)}); }
  ast::Expr copy_of(const ast::Tuple& node) { return make_expression(span_, ast::Tuple{copy(node.parts)}); }
  ast::Expr copy_of(const ast::Unary& node) { return make_expression(span_, ast::Unary{node.op, copy(node.operand)}); }

  ast::Expr copy_of(const ast::Name& node) {
    const auto bound = bindings_.find(node.text);
    return bound != bindings_.end() ? bound->second : make_expression(span_, node);
  }

  ast::Expr copy_of(const ast::Binary& node) {
    return make_expression(span_, ast::Binary{node.op, copy(node.left), copy(node.right)});
  }

  ast::Expr copy_of(const ast::Comparison& node) {
    return make_expression(span_, ast::Comparison{copy(node.operands), node.relations});
  }

  ast::Expr copy_of(const ast::Conditional& node) {
    return make_expression(span_, ast::Conditional{copy(node.condition), copy(node.then), copy(node.otherwise)});
  }

  ast::Expr copy_of(const ast::Lambda& node) {
    return make_expression(span_, make_lambda(moved(node.parameters), copy(node.body)));
  }

  ast::Expr copy_of(const ast::Index& node) {
    std::vector<ast::Subscript> subscripts;
    for (const ast::Subscript& one : node.subscripts) {
      subscripts.push_back({copy(one.low), copy(one.high), one.slice, span_});
    }
    return make_index(span_, copy(node.array), std::move(subscripts), splices_);
  }

  ast::Expr copy_of(const ast::Call& node) {
    std::string callee = std::get<ast::Name>(copy(node.callee)->node).text;
    std::vector<ast::Expr> arguments = arguments_of(node);
    if (callee == "sample") arguments[0] = make_string(span_, templates_.address("rng", span_));
    if (const ast::Function* function = find_in_prelude(callee)) {
      ast::Block body = Copier(templates_, {}, span_).copy(function->body);
      callee += fmt::format("@{}", templates_.functions_.size());
      templates_.functions_.push_back({{callee, span_}, moved(function->parameters), std::move(body)});
    }
    return make_call(span_, callee, arguments);
  }

  template <class Node>
  void change(Node& node) {
    if constexpr (requires { node.name; }) node.name.span = span_;
    if constexpr (requires { node.variable; }) node.variable.span = span_;
    if constexpr (requires { node.sizes; }) node.sizes = copy(node.sizes);
    if constexpr (requires { node.target; }) node.target = copy(node.target);
    if constexpr (requires { node.value; }) node.value = copy(node.value);
    if constexpr (requires { node.distribution; }) node.distribution = copy(node.distribution);
    if constexpr (requires { node.call; }) node.call = copy(node.call);
    if constexpr (requires { node.condition; }) node.condition = copy(node.condition);
    if constexpr (requires { node.then; }) node.then = copy(node.then);
    if constexpr (requires { node.otherwise; }) node.otherwise = copy(node.otherwise);
    if constexpr (requires { node.low; }) node.low = copy(node.low);
    if constexpr (requires { node.high; }) node.high = copy(node.high);
    if constexpr (requires { node.body; }) node.body = copy(node.body);
    if constexpr (requires { node.results; }) {
      for (ast::Argument& result : node.results) result = {{result.name.text, span_}, copy(result.value)};
    }
  }

  Templates& templates_;
  Bindings bindings_;
  Span span_;
  // What is spliced may be given an element of an array, as `theta[i]`, and assign to its parts.
  bool splices_;
};

ast::Expr make_name(const Span& span, std::string_view name) {
  return make_expression(span, ast::Name{std::string(name)});
}

ast::Expr make_string(const Span& span, std::string text) {
  return make_expression(span, ast::String{.pieces = {std::move(text)}});
}

ast::Expr make_call(const Span& span, std::string_view callee, const std::vector<ast::Expr>& arguments) {
  ast::Call call{.callee = make_name(span, callee)};
  for (const ast::Expr& argument : arguments) call.arguments.push_back({.value = argument});
  return make_expression(span, std::move(call));
}

ast::Expr make_index(const Span& span, const ast::Expr& array, std::vector<ast::Subscript> subscripts, bool merge) {
  const auto* inner = merge ? std::get_if<ast::Index>(&array->node) : nullptr;
  if (inner != nullptr) subscripts.insert(subscripts.begin(), inner->subscripts.begin(), inner->subscripts.end());
  return make_expression(span, ast::Index{inner != nullptr ? inner->array : array, std::move(subscripts)});
}

ast::Expr Templates::expression(std::string_view code, const Bindings& bindings, const Span& span) {
  const ast::Expr parsed = parse_expression(std::make_shared<Source>("library", std::string(code)));
  if (bindings.empty() || reads_each_once(parsed, bindings)) return Copier(*this, bindings, span).copy(parsed);
  std::vector<ast::Identifier> parameters;
  ast::Call call;
  for (const auto& [name, value] : bindings) {
    parameters.push_back({name, span});
    call.arguments.push_back({.value = value});
  }
  call.callee = make_expression(span, make_lambda(std::move(parameters), Copier(*this, {}, span).copy(parsed)));
  return make_expression(span, std::move(call));
}

ast::Block Templates::splice(std::string_view name, const std::vector<ast::Expr>& arguments, const Span& span) {
  const ast::Function& function = *find_in_prelude(name);
  Bindings bindings;
  for (std::size_t i = 0; i < arguments.size(); ++i) bindings[function.parameters[i].text] = arguments[i];
  return Copier(*this, std::move(bindings), span, true).copy(function.body);
}

std::string Templates::address(std::string_view name, const Span& span) {
  const std::string stem = fmt::format("{}@{}", name, span.line());
  const int count = ++addresses_[stem];
  return count == 1 ? stem : fmt::format("{}#{}", stem, count);
}

}  // namespace mote::frontend::stan
