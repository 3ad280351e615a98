#include "trees.hpp"

#include <fmt/format.h>

#include <array>

namespace mote::frontend {
namespace {

std::string item(const ast::Expr& expression) { return show(expression); }
std::string item(const ast::Identifier& name) { return name.text; }
std::string item(const ast::Argument& a) { return (a.name.text.empty() ? "" : a.name.text + "=") + show(a.value); }
std::string item(const ast::Subscript& s) { return show(s.low) + (s.slice ? ":" : "") + show(s.high); }

template <typename Item>
std::string list(const std::vector<Item>& items) {
  std::string text;
  for (const Item& each : items) text += (text.empty() ? "" : ", ") + item(each);
  return text;
}

std::string print(const ast::Literal& n) {
  if (const auto* real = std::get_if<double>(&n.value)) return fmt::format("{:#}", *real);
  return std::visit([](auto value) { return fmt::format("{}", value); }, n.value);
}
std::string print(const ast::Name& n) { return n.text; }
std::string print(const ast::String& n) {
  std::string text = '"' + n.pieces.front();
  for (std::size_t i = 0; i < n.holes.size(); ++i) text += '{' + show(n.holes[i]) + '}' + n.pieces[i + 1];
  return text + '"';
}
std::string print(const ast::List& n) { return '[' + list(n.items) + ']'; }
std::string print(const ast::Tuple& n) { return '(' + list(n.parts) + ')'; }
std::string print(const ast::Unary& n) {
  return (n.op == ast::UnaryOperator::negate ? "(-" : "(not ") + show(n.operand) + ')';
}
std::string print(const ast::Binary& n) {
  constexpr std::array signs{"+", "-", "*", "/", "//", "%", "^", "@", "and", "or"};
  return fmt::format("({} {} {})", show(n.left), signs.at(static_cast<std::size_t>(n.op)), show(n.right));
}
std::string print(const ast::Comparison& n) {
  constexpr std::array signs{" == ", " != ", " < ", " <= ", " > ", " >= "};
  std::string text = '(' + show(n.operands.front());
  for (std::size_t i = 0; i < n.relations.size(); ++i) {
    text += signs.at(static_cast<std::size_t>(n.relations[i])) + show(n.operands[i + 1]);
  }
  return text + ')';
}
std::string print(const ast::Conditional& n) {
  return fmt::format("(if {} then {} else {})", show(n.condition), show(n.then), show(n.otherwise));
}
std::string print(const ast::Lambda& n) { return fmt::format("(fun ({}) -> {})", list(n.parameters), show(n.body)); }
std::string print(const ast::Call& n) { return show(n.callee) + '(' + list(n.arguments) + ')'; }
std::string print(const ast::Index& n) { return show(n.array) + '[' + list(n.subscripts) + ']'; }

std::string print(const ast::Declare& n) {
  constexpr std::array types{"bool", "int", "real"};
  return fmt::format("{}: {}[{}]", n.name.text, types.at(static_cast<std::size_t>(n.type)), list(n.sizes));
}
std::string print(const ast::Assign& n) { return show(n.target) + " = " + show(n.value); }
std::string print(const ast::Draw& n) {
  return (n.declared ? print(*n.declared) : show(n.target)) + " ~ " + show(n.distribution) +
         (n.proposal ? " via " + show(n.proposal) : "");
}
std::string print(const ast::Evaluate& n) { return show(n.call); }
std::string print(const ast::If& n) { return "if " + show(n.condition) + ' ' + show(n.then) + ' ' + show(n.otherwise); }
std::string print(const ast::For& n) {
  return fmt::format("for {} {}:{} {}", n.variable.text, show(n.low), show(n.high), show(n.body));
}
std::string print(const ast::While& n) { return "while " + show(n.condition) + ' ' + show(n.body); }
std::string print(const ast::Record& n) { return "record " + n.name.text + '=' + show(n.value); }
std::string print(const ast::Return& n) { return "return " + list(n.results); }
std::string print(const ast::Probe& n) { return "probe " + show(n.value); }

}  // namespace

ast::File parsed(const std::string& text) { return parse_file(std::make_shared<Source>("model.mote", text)); }

ast::Expr parsed_expression(const std::string& text) {
  return parse_expression(std::make_shared<Source>("--expr", text));
}

std::string show(const ast::Expr& expression) {
  return expression ? std::visit([](const auto& node) { return print(node); }, expression->node) : "";
}

std::string show(const ast::Block& block) {
  std::string text;
  for (const auto& statement : block) {
    text += (text.empty() ? "" : "; ") + std::visit([](const auto& node) { return print(node); }, statement->node);
  }
  return '{' + text + '}';
}

std::string refusal(const std::string& text) {
  try {
    parsed(text);
  } catch (const Error& error) {
    const Diagnostic& diagnostic = error.diagnostic();
    return fmt::format("{}:{} {}", diagnostic.span.line(), diagnostic.span.column(), diagnostic.message);
  }
  return "accepted";
}

}  // namespace mote::frontend
