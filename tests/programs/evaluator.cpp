#include "programs/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace mote::testing {
namespace {

struct Value;
using Variables = std::map<std::string, Value>;

// A number, an array or a pair of them, or a closure.
struct Value {
  double number = 0;
  std::vector<Value> items;
  bool pair = false;
  const ast::Lambda* lambda = nullptr;
  std::shared_ptr<const Variables> captured;
};

struct Stop : std::exception {
  explicit Stop(double log_weight) : log_weight(log_weight) {}
  double log_weight;
};

Value by_element(const Value& a, const Value& b, const std::function<double(double, double)>& function) {
  if (a.items.empty() && b.items.empty()) return {function(a.number, b.number)};
  Value result;
  for (std::size_t i = 0; i < std::max(a.items.size(), b.items.size()); ++i) {
    result.items.push_back(by_element(a.items.empty() ? a : a.items[i], b.items.empty() ? b : b.items[i], function));
  }
  return result;
}

double arithmetic(ast::BinaryOperator op, double a, double b) {
  switch (op) {
    case ast::BinaryOperator::add: return a + b;
    case ast::BinaryOperator::subtract: return a - b;
    case ast::BinaryOperator::multiply: return a * b;
    case ast::BinaryOperator::floor_divide: return std::floor(a / b);
    case ast::BinaryOperator::modulo: return a - b * std::floor(a / b);
    default: throw std::logic_error("the generator makes no such operator");
  }
}

bool related(ast::Relation relation, double a, double b) {
  const std::array truths{a == b, a != b, (a < b), a <= b, (a > b), a >= b};
  return truths.at(static_cast<std::size_t>(relation));
}

std::size_t position(const Value& array, double index, std::size_t slack = 0) {
  if (index < 0 || index >= static_cast<double>(array.items.size() + slack)) throw Stop(NAN);
  return static_cast<std::size_t>(index);
}

Value builtin(const std::string& name, std::vector<Value> x) {
  const auto total = [&](const std::function<double(double, std::size_t)>& step) {
    double sum = 0;
    for (std::size_t i = 0; i < x[0].items.size(); ++i) x[0].items[i].number = sum = step(sum, i);
    return sum;
  };
  const auto add = [&](double sum, std::size_t i) { return sum + x[0].items[i].number; };
  if (name == "sum") return {total(add)};
  if (name == "dot")
    return {
        total([&](double sum, std::size_t i) { return std::fma(x[0].items[i].number, x[1].items[i].number, sum); })};
  if (name == "abs") return {std::abs(x[0].number)};
  if (name == "floor") return {std::floor(x[0].number)};
  if (name == "min") return {std::min(x[0].number, x[1].number)};
  if (name == "max") return {std::max(x[0].number, x[1].number)};
  if (name == "clamp") return {std::clamp(x[0].number, x[1].number, x[2].number)};
  if (name == "fst" || name == "snd") return x[0].items[name == "snd" ? 1 : 0];
  if (name == "log_density") {
    const double sd = x[0].items[1].number;
    return {-0.5 * std::pow((x[1].number - x[0].items[0].number) / sd, 2) -
            std::log(sd * std::sqrt(2 * std::numbers::pi))};
  }
  if (name == "cumsum") {
    total(add);
  } else if (name == "sort") {
    std::ranges::sort(x[0].items, {}, &Value::number);
  } else {
    // A distribution is the list of its arguments.
    return {.items = x};
  }
  return x[0];
}

class Evaluator {
 public:
  Evaluator(const ast::File& file, const std::function<double(const std::string&)>& drawn)
      : file_(file), drawn_(drawn) {}

  Evaluation run() {
    try {
      execute(file_.model.body);
    } catch (const Stop& stop) {
      evaluation_.log_weight = stop.log_weight;
    }
    return evaluation_;
  }

 private:
  Value value(const ast::Expr& expression) {
    return std::visit([&](const auto& node) { return value(node); }, expression->node);
  }
  bool holds(const ast::Expr& expression) { return value(expression).number != 0; }
  std::vector<Value> values(const std::vector<ast::Expr>& expressions) {
    std::vector<Value> all;
    std::ranges::transform(expressions, std::back_inserter(all), [&](const ast::Expr& one) { return value(one); });
    return all;
  }

  static Value value(const ast::Literal& literal) {
    return {std::visit([](auto number) { return static_cast<double>(number); }, literal.value)};
  }
  static Value value(const ast::String& /*string*/) { return {}; }
  Value value(const ast::Name& name) { return variables_.at(name.text); }
  Value value(const ast::List& list) { return {.items = values(list.items)}; }
  Value value(const ast::Tuple& tuple) { return {.items = values(tuple.parts), .pair = true}; }
  Value value(const ast::Lambda& lambda) {
    return {.lambda = &lambda, .captured = std::make_shared<Variables>(variables_)};
  }
  Value value(const ast::Conditional& choice) {
    return value(holds(choice.condition) ? choice.then : choice.otherwise);
  }
  Value value(const ast::Unary& unary) {
    return {unary.op == ast::UnaryOperator::negate ? -value(unary.operand).number
                                                   : static_cast<double>(!holds(unary.operand))};
  }

  Value value(const ast::Binary& binary) {
    if (binary.op == ast::BinaryOperator::logical_and)
      return {static_cast<double>(holds(binary.left) && holds(binary.right))};
    if (binary.op == ast::BinaryOperator::logical_or)
      return {static_cast<double>(holds(binary.left) || holds(binary.right))};
    const Value left = value(binary.left);
    return by_element(left, value(binary.right), [&](double a, double b) { return arithmetic(binary.op, a, b); });
  }

  Value value(const ast::Comparison& comparison) {
    double left = value(comparison.operands[0]).number;
    for (std::size_t i = 0; i < comparison.relations.size(); ++i) {
      const double right = value(comparison.operands[i + 1]).number;
      if (!related(comparison.relations[i], std::exchange(left, right), right)) return {0};
    }
    return {1};
  }

  // The positions that a subscript picks, and whether it picks an array.
  std::pair<std::vector<std::size_t>, bool> positions(const Value& array, const ast::Subscript& subscript) {
    const Value low = value(subscript.low);
    std::vector<std::size_t> picked;
    if (subscript.slice) {
      const std::size_t end = position(array, value(subscript.high).number, 1);
      for (std::size_t i = position(array, low.number, 1); i < end; ++i) picked.push_back(i);
      return {picked, true};
    }
    for (const Value& index : low.items.empty() ? std::vector{low} : low.items)
      picked.push_back(position(array, index.number));
    return {picked, !low.items.empty()};
  }

  Value value(const ast::Index& index) {
    const Value array = value(index.array);
    const auto [picked, several] = positions(array, index.subscripts[0]);
    Value result;
    for (const std::size_t i : picked) result.items.push_back(array.items[i]);
    return several ? result : result.items[0];
  }

  Value value(const ast::Call& call) {
    const std::string& name = std::get<ast::Name>(call.callee->node).text;
    std::vector<Value> arguments;
    std::ranges::transform(call.arguments, std::back_inserter(arguments),
                           [&](const ast::Argument& one) { return value(one.value); });
    if (name == "factor") evaluation_.log_weight += arguments[0].number;
    if (name == "condition" && arguments[0].number == 0) throw Stop(-INFINITY);
    const auto function =
        std::ranges::find(file_.functions, name, [](const ast::Function& one) { return one.name.text; });
    if (function == file_.functions.end() && !variables_.contains(name)) return builtin(name, arguments);

    const Value closure = function == file_.functions.end() ? variables_.at(name) : Value();
    const auto& parameters = closure.lambda != nullptr ? closure.lambda->parameters : function->parameters;
    Variables caller = std::exchange(variables_, closure.captured ? *closure.captured : Variables());
    for (std::size_t i = 0; i < parameters.size(); ++i) variables_[parameters[i].text] = arguments[i];
    ++calls_;
    const std::optional<Value> result =
        closure.lambda != nullptr ? value(closure.lambda->body) : execute(function->body);
    --calls_;
    variables_ = std::move(caller);
    return result.value_or(Value());
  }

  void assign(const ast::Expr& target, const Value& assigned) {
    if (const auto* tuple = std::get_if<ast::Tuple>(&target->node)) {
      for (std::size_t i = 0; i < tuple->parts.size(); ++i) assign(tuple->parts[i], assigned.items[i]);
    } else if (const auto* index = std::get_if<ast::Index>(&target->node)) {
      const auto [picked, several] = positions(value(index->array), index->subscripts[0]);
      Value& array = variables_.at(std::get<ast::Name>(index->array->node).text);
      for (std::size_t i = 0; i < picked.size(); ++i) array.items[picked[i]] = several ? assigned.items[i] : assigned;
    } else {
      variables_[std::get<ast::Name>(target->node).text] = assigned;
    }
  }

  [[nodiscard]] std::string counted(const std::string& name) const {
    return counters_.empty() ? name : fmt::format("{}[{}]", name, fmt::join(counters_, ","));
  }

  void report(const std::string& name, const Value& reported) {
    if (reported.items.empty()) evaluation_.values[name] = reported.number;
    for (std::size_t i = 0; i < reported.items.size(); ++i) {
      report(reported.pair ? fmt::format("{}.{}", name, i) : fmt::format("{}[{}]", name, i), reported.items[i]);
    }
  }

  // Each returns what a `return` gave, if one ran.
  std::optional<Value> iterate(std::int64_t first, const std::function<bool(std::int64_t)>& again,
                               const ast::Block& body) {
    std::optional<Value> result;
    for (counters_.push_back(first); !result && again(counters_.back()); ++counters_.back()) result = execute(body);
    counters_.pop_back();
    return result;
  }

  std::optional<Value> execute(const ast::Block& block) {
    for (const auto& statement : block) {
      if (auto result = execute(*statement)) return result;
    }
    return std::nullopt;
  }

  std::optional<Value> execute(const ast::Statement& statement) {
    const auto& node = statement.node;
    if (const auto* branch = std::get_if<ast::If>(&node))
      return execute(holds(branch->condition) ? branch->then : branch->otherwise);
    if (const auto* loop = std::get_if<ast::While>(&node))
      return iterate(0, [&](std::int64_t) { return holds(loop->condition); }, loop->body);
    if (const auto* loop = std::get_if<ast::For>(&node)) {
      const double low = loop->low ? value(loop->low).number : 0;
      const double high = value(loop->high).number;
      const auto again = [&](std::int64_t i) {
        return (variables_[loop->variable.text].number = static_cast<double>(i)) < high;
      };
      return iterate(static_cast<std::int64_t>(low), again, loop->body);
    }
    if (const auto* leave = std::get_if<ast::Return>(&node)) {
      if (calls_ > 0) return value(leave->results[0].value);
      for (const ast::Argument& result : leave->results) report(result.name.text, value(result.value));
      return Value();
    }
    if (const auto* assignment = std::get_if<ast::Assign>(&node)) assign(assignment->target, value(assignment->value));
    if (const auto* call = std::get_if<ast::Evaluate>(&node)) value(call->call);
    if (const auto* record = std::get_if<ast::Record>(&node)) report(counted(record->name.text), value(record->value));
    if (const auto* declare = std::get_if<ast::Declare>(&node)) {
      variables_[declare->name.text].items.assign(static_cast<std::size_t>(value(declare->sizes[0]).number), {});
    }
    if (const auto* draw = std::get_if<ast::Draw>(&node))
      assign(draw->target, {drawn_(counted(std::get<ast::Name>(draw->target->node).text))});
    return std::nullopt;
  }

  const ast::File& file_;
  const std::function<double(const std::string&)>& drawn_;
  Variables variables_;
  std::vector<std::int64_t> counters_;
  int calls_ = 0;
  Evaluation evaluation_;
};

}  // namespace

Evaluation evaluate(const ast::File& file, const std::function<double(const std::string&)>& drawn) {
  return Evaluator(file, drawn).run();
}

}  // namespace mote::testing
