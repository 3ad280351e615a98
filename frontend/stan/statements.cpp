#include <fmt/format.h>

#include <algorithm>

#include "frontend/limits.hpp"
#include "frontend/stan/translator.hpp"

namespace mote::frontend::stan {
namespace {

using Kind = Statement::Kind;

ast::Block::value_type set_flag(const Span& span, const std::string& name, bool value) {
  return make_statement(span, ast::Assign{make_name(span, name), make_expression(span, ast::Literal{value})});
}

ast::Block::value_type guarded(const Span& span, const std::string& flag, ast::Block block) {
  return make_statement(span, ast::If{make_name(span, flag), std::move(block), {}});
}

ast::Block::value_type effect(const Span& span, std::string_view callee, const std::vector<ast::Expr>& arguments) {
  return make_statement(span, ast::Evaluate{make_call(span, callee, arguments)});
}

// No assignment changes a variable's sizes.
bool reads_values_of(const Expression& expression, const std::set<std::string>& names) {
  static const std::set<std::string> sizes{"size", "num_elements", "rows", "cols", "dims"};
  if (expression.kind == Expression::Kind::name) return names.contains(expression.text);
  const bool measures = expression.kind == Expression::Kind::call && sizes.contains(expression.text);
  return std::ranges::any_of(expression.parts, [&](const Expression& part) {
    const auto reads = [&](const Expression& one) { return reads_values_of(one, names); };
    if (!measures || root_of(part).kind != Expression::Kind::name) return reads(part);
    for (const Expression* place = &part; place->kind == Expression::Kind::index; place = place->parts.data()) {
      if (std::ranges::any_of(std::span(place->parts).subspan(1), reads)) return true;
    }
    return false;
  });
}

// The same loop, but it evaluates its end before each iteration. `counter` is a name that nothing else uses.
ast::Block as_while(const Span& span, const ast::For& loop, const std::string& counter) {
  const ast::Expr next = make_name(span, counter);
  const ast::Expr one = make_expression(span, ast::Literal{std::int64_t{1}});
  ast::Block body{
      make_statement(span, ast::Declare{loop.variable, mote::Type::integer}),
      make_statement(span, ast::Assign{make_name(span, loop.variable.text), next}),
      make_statement(span, ast::Assign{next, make_expression(span, ast::Binary{ast::BinaryOperator::add, next, one})})};
  body.insert(body.end(), loop.body.begin(), loop.body.end());
  const ast::Expr goes_on = make_expression(span, ast::Comparison{{next, loop.high}, {ast::Relation::less}});
  return {make_statement(span, ast::Assign{next, loop.low}), make_statement(span, ast::While{goes_on, body})};
}

}  // namespace

ast::Block Translator::block(std::span<const Statement> statements) {
  if (++depth_ > 3 * max_nesting) throw Error(statements[0].span, "this loop has too many `break`s and `continue`s");
  scopes_.emplace_back();
  ast::Block code;
  const auto jumps = [&] { return loops_.empty() ? 0 : loops_.back()->jumps; };
  const int before = jumps();
  while (!statements.empty() && jumps() == before) {
    append(statements[0], code);
    statements = statements.subspan(1);
  }
  if (!statements.empty()) code.push_back(guarded(statements[0].span, loops_.back()->continuing, block(statements)));
  scopes_.pop_back();
  --depth_;
  return code;
}

void Translator::append(const Statement& statement, ast::Block& into) {
  const std::span body(statement.body);
  switch (statement.kind) {
    case Kind::declaration: append_declaration(statement, into); break;
    case Kind::assignment: append_assignment(statement, into); break;
    case Kind::distribution:
    case Kind::increment: append_weight(statement, into); break;
    case Kind::for_loop:
    case Kind::while_loop: append_loop(statement, into); break;
    case Kind::jump: append_jump(statement, into); break;
    case Kind::leave: append_return(statement, into); break;
    case Kind::message: append_message(statement, into); break;
    case Kind::block: std::ranges::move(block(body), std::back_inserter(into)); break;
    case Kind::if_else:
      into.push_back(make_statement(
          statement.span, ast::If{condition(statement.parts[0]), block(body.first(1)), block(body.subspan(1))}));
      break;
    case Kind::call: {
      const Typed result = call(statement.parts[0]);
      if (result.type != Type()) throw Error(statement.span, "the value of this expression is not used");
      into.push_back(make_statement(statement.span, ast::Evaluate{result.code}));
    }
  }
}

ast::Declare Translator::declare(const Declaration& declaration) {
  ast::Declare result{declaration.name, declaration.type.element()};
  for (const Expression& size : declaration.sizes) result.sizes.push_back(translate_as(size, int_type, "a size"));
  for (const Expression* scaling : {&declaration.offset, &declaration.multiplier})
    bound(*scaling, declaration.type, 0, {});
  return result;
}

void Translator::append_declaration(const Statement& statement, ast::Block& into) {
  const Declaration& declared = statement.declaration;
  const auto& [name, span] = declared.name;
  if (scopes_.size() > 1 && (declared.lower.present() || declared.upper.present() || declared.word->structured)) {
    throw Error(statement.span, fmt::format("`{}` is a local variable, which cannot have a constraint", name));
  }
  into.push_back(make_statement(statement.span, declare(declared)));
  if (declared.value.present()) {
    const ast::Expr value = translate_as(declared.value, declared.type, fmt::format("the value of `{}`", name));
    into.push_back(make_statement(statement.span, ast::Assign{make_name(span, name), value}));
  }
  introduce(declared.name, declared.type, true);
}

void Translator::append_assignment(const Statement& statement, ast::Block& into) {
  const Expression& root = root_of(statement.parts[0]);
  if (root.kind != Expression::Kind::name) throw Error(root.span, "only a variable or a part of one can be assigned");
  const Typed target = translate(statement.parts[0]);
  if (const Variable& variable = *find(root.text); !variable.assignable || variable.section != section_) {
    throw Error(root.span, fmt::format("`{}`, from line {}, cannot be assigned here", root.text, variable.span.line()));
  }
  if (const auto* index = std::get_if<ast::Index>(&target.code->node);
      index != nullptr && !std::holds_alternative<ast::Name>(index->array->node)) {
    throw Error(target.code->span, "only the last indices on the left of `=` may pick several elements");
  }
  Typed value = translate(statement.parts[1]);
  if (!statement.text.empty()) value = call(statement.text, {target, value}, statement.span);
  if (!value.type.converts_to(target.type)) {
    throw Error(statement.span, fmt::format("`{}` is {}, but the value is {}", statement.parts[0].span.text(),
                                            target.type.text(), value.type.text()));
  }
  into.push_back(make_statement(statement.span, ast::Assign{target.code, value.code}));
}

ast::Block Translator::loop_body(const Statement& statement, Loop& loop) {
  loop.running = fmt::format("running{}__", ++temporaries_);
  loop.continuing = fmt::format("continuing{}__", temporaries_);
  loops_.push_back(&loop);
  ast::Block body = block(statement.body);
  loops_.pop_back();
  if (loop.jumps > 0) body.insert(body.begin(), set_flag(statement.span, loop.continuing, true));
  return body;
}

void Translator::append_loop(const Statement& statement, ast::Block& into) {
  const Span& span = statement.span;
  const Expression& last = statement.parts.back();
  Loop loop;
  if (statement.kind == Kind::while_loop) {
    ast::While repeat{condition(last), loop_body(statement, loop)};
    if (loop.jumps > 0) {
      into.push_back(set_flag(span, loop.running, true));
      repeat.condition = make_expression(
          last.span, ast::Binary{ast::BinaryOperator::logical_and, make_name(span, loop.running), repeat.condition});
    }
    into.push_back(make_statement(span, std::move(repeat)));
    return;
  }

  const ast::Identifier& variable = statement.declaration.name;
  ast::For counted{variable, make_expression(span, ast::Literal{std::int64_t{1}})};
  // Stan reads the end of the range, or the container, anew for each iteration.
  std::set<std::string> assigned;
  add_assigned(statement, assigned);
  const bool changes = reads_values_of(last, assigned);
  Type type = int_type;
  if (statement.parts.size() == 2) {
    loop.variable = variable.text;
    counted.low = translate_as(statement.parts[0], int_type, "the start of a range");
    counted.high =
        templates_.expression("n + 1", {{"n", translate_as(last, int_type, "the end of a range")}}, last.span);
  } else {
    Typed container = translate(last);
    if (container.type.rank() == 0) throw Error(last.span, "expected a range or a container, but this is a scalar");
    if (container.type == Type{Type::Base::matrix}) container = call("to_vector", {container}, last.span);
    type = container.type.arrays > 0 ? Type{container.type.base, container.type.arrays - 1} : real_type;
    const ast::Expr items = make_name(last.span, fmt::format("items{}__", ++temporaries_));
    counted.variable.text = fmt::format("place{}__", temporaries_);
    counted.high = templates_.expression("len(x) + 1", {{"x", items}}, last.span);
    into.push_back(make_statement(span, ast::Assign{items, container.code}));
    const ast::Expr item = templates_.expression(
        "x[i]", {{"x", changes ? container.code : items}, {"i", make_name(span, counted.variable.text)}}, last.span);
    counted.body = {make_statement(span, ast::Declare{variable, type.element()}),
                    make_statement(span, ast::Assign{make_name(variable.span, variable.text), item})};
  }
  scopes_.emplace_back();
  introduce(variable, type, false);
  std::ranges::move(loop_body(statement, loop), std::back_inserter(counted.body));
  scopes_.pop_back();
  if (loop.jumps > 0) {
    into.push_back(set_flag(span, loop.running, true));
    counted.body = {guarded(span, loop.running, counted.body)};
  }
  if (changes && statement.parts.size() == 2) {
    std::ranges::move(as_while(span, counted, fmt::format("next{}__", ++temporaries_)), std::back_inserter(into));
    return;
  }
  into.push_back(make_statement(span, std::move(counted)));
}

void Translator::append_jump(const Statement& statement, ast::Block& into) {
  if (loops_.empty()) throw Error(statement.span, fmt::format("`{}` must be inside a loop", statement.text));
  Loop& loop = *loops_.back();
  ++loop.jumps;
  into.push_back(set_flag(statement.span, loop.continuing, false));
  if (statement.text == "break") into.push_back(set_flag(statement.span, loop.running, false));
}

void Translator::append_return(const Statement& statement, ast::Block& into) {
  if (function_ == nullptr) throw Error(statement.span, "`return` must be inside a function");
  if (statement.parts.empty() != (function_->result == Type())) {
    throw Error(statement.span, fmt::format("`{}` returns {}", function_->name.text, function_->result.text()));
  }
  ast::Return leave;
  for (const Expression& value : statement.parts) {
    leave.results.push_back({{"value", value.span}, translate_as(value, function_->result, "the result")});
  }
  into.push_back(make_statement(statement.span, std::move(leave)));
}

void Translator::append_message(const Statement& statement, ast::Block& into) {
  const Span& span = statement.span;
  std::vector<ast::Expr> arguments{make_expression(span, ast::Literal{false})};
  for (const Expression& part : statement.parts) {
    if (part.kind == Expression::Kind::string) {
      arguments.push_back(make_string(part.span, part.text));
    } else {
      const Typed value = translate(part);
      arguments.push_back(value.type.rank() == 0 ? value.code : make_string(part.span, std::string(part.span.text())));
    }
  }
  if (statement.text == "print") {
    file_.warnings.push_back({Severity::warning, "mote does not run `print`", span});
    return;
  }
  const bool rejects = statement.text == "reject" && may_weigh();
  if (statement.text == "reject" && (rejects || function_ != nullptr)) file_.has_evidence = false;
  const Enforcement stops = statement.text == "reject" ? require : "fatal__";
  into.push_back(effect(span, rejects ? assume : stops, arguments));
}

void Translator::append_weight(const Statement& statement, ast::Block& into) {
  if (!may_weigh() || (section_ == Section::transformed_parameters && statement.text != "jacobian")) {
    throw Error(statement.span, "only the model block and `_lp` functions may add to the log density");
  }
  if (adopted_.contains(&statement)) return;
  if (const auto sampling = sampling_of(statement)) {
    append_sampling(*sampling, statement.span, into);
    return;
  }
  file_.has_evidence = false;
  into.push_back(effect(statement.span, "factor", {translate(statement.parts[0]).code}));
}

bool Translator::claims_name(const Expression& outcome) {
  const Expression& root = root_of(outcome);
  const bool indexed = outcome.kind == Expression::Kind::index;
  if (indexed && (&root != outcome.parts.data() || find(root.text)->section != Section::data)) return false;
  std::multiset<std::string> subscripts;
  for (const Expression& part : std::span(outcome.parts).subspan(indexed ? 1 : 0)) {
    if (part.kind != Expression::Kind::name) return false;
    subscripts.insert(part.text);
  }
  std::multiset<std::string> counters;
  for (const Loop* loop : loops_) counters.insert(loop->variable);
  return subscripts == counters && claimed_.insert(root.text).second;
}

void Translator::append_sampling(const Sampling& sampling, const Span& span, ast::Block& into) {
  const Expression& root = root_of(*sampling.outcome);
  const Typed value = translate(*sampling.outcome);
  const bool named = root.kind == Expression::Kind::name;
  const Section home = named ? find(root.text)->section : Section::model;
  const bool observes_data = home == Section::data || home == Section::transformed_data;
  const Family* family = family_named(sampling.family);
  if (!observes_data) file_.has_evidence = false;

  if (family == nullptr) {
    const std::string name = sampling.family + (functions_.contains(sampling.family + "_lpmf") ? "_lpmf" : "_lpdf");
    require_known(name, sampling.span);
    if (!sampling.truncation.empty()) throw Error(span, fmt::format("mote does not cover truncating `{}`", name));
    if (functions_.contains(name)) file_.has_evidence = false;
    Arguments arguments = translate_all(sampling.arguments);
    arguments.insert(arguments.begin(), value);
    into.push_back(effect(span, "factor", {call(name, arguments, sampling.span).code}));
    return;
  }

  const ast::Expr y = outcome(*family, value);
  Law scored = law(*family, translate_all(sampling.arguments), y, sampling.span);
  if (const auto ends = sampling.truncation; !ends.empty()) {
    if (family->shift != 0) throw Error(span, fmt::format("`{}` cannot be truncated", family->name));
    const Type type = family->outcome == "ints" ? int_type : real_type;
    scored.code =
        make_call(span, "Truncated", {scored.code, bound(ends[0], type, -1, span), bound(ends[1], type, 1, span)});
  }
  if (scored.batched && !Pattern{family->outcome}.is_batch(value.type)) {
    file_.has_evidence = false;
    into.push_back(effect(span, "factor", {make_call(span, "log_density", {scored.code, y})}));
    return;
  }
  const bool own_name = observes_data && family->shift == 0 && claims_name(*sampling.outcome);
  if (own_name && home == Section::data) {
    into.push_back(make_statement(span, ast::Draw{.target = y, .distribution = scored.code}));
    return;
  }
  const std::string address = own_name ? root.text : templates_.address(named ? root.text : "target", span);
  into.push_back(effect(span, "observe", {make_string(span, address), scored.code, y}));
}

}  // namespace mote::frontend::stan
