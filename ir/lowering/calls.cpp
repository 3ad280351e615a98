#include <fmt/format.h>

#include <algorithm>
#include <mote/suggestion.hpp>

#include "frontend/walk.hpp"
#include "ir/lowering/arrays.hpp"
#include "ir/lowering/given.hpp"
#include "ir/lowering/interpreter.hpp"
#include "ir/lowering/join.hpp"
#include "ir/lowering/measures.hpp"
#include "ir/lowering/stan_builtins.hpp"

namespace mote::ir {
namespace {

constexpr std::size_t deepest_calls = 200;

bool is_callable(const Term& term) {
  return term.as<ChoiceForm>() != nullptr ? is_callable(term[1]) : term.as<FunctionForm>() != nullptr;
}

std::vector<std::string> names_of(const std::vector<ast::Identifier>& parameters) {
  std::vector<std::string> names;
  for (const ast::Identifier& parameter : parameters) names.push_back(parameter.text);
  return names;
}

std::string stem_of(const Address& address) { return address.pieces[0].substr(0, address.pieces[0].find('[')); }

bool names_data(const Program& program, const std::string& name) {
  return std::ranges::any_of(program.declarations,
                             [&](const DataDeclaration& one) { return !one.implicit && one.name == name; });
}

// For each parameter, the argument that fills it.
std::vector<std::size_t> match_arguments(const ast::Call& call, const std::vector<std::string>& parameters,
                                         const Span& span) {
  const std::string signature = fmt::format("{}({})", call.callee->span.text(), fmt::join(parameters, ", "));
  std::vector<std::size_t> filled(parameters.size(), SIZE_MAX);
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const ast::Identifier& name = call.arguments[i].name;
    const std::size_t place = name.text.empty() ? i : std::ranges::find(parameters, name.text) - parameters.begin();
    if (place >= parameters.size() && name.text.empty()) {
      throw Error(span, fmt::format("too many arguments: `{}` takes {}, but has {} here", signature, parameters.size(),
                                    call.arguments.size()));
    }
    if (place >= parameters.size()) {
      throw Error(name.span,
                  fmt::format("`{}` has no parameter `{}`{}", signature, name.text, suggestion(name.text, parameters)));
    }
    if (std::exchange(filled[place], i) != SIZE_MAX) {
      throw Error(call.arguments[i].value->span,
                  fmt::format("`{}` is given twice in `{}`", parameters[place], signature));
    }
  }
  if (const auto lacking = std::ranges::find(filled, SIZE_MAX); lacking != filled.end()) {
    throw Error(span, fmt::format("this call of `{}` lacks `{}`", signature, parameters[lacking - filled.begin()]));
  }
  return filled;
}

void require_positional(const ast::Call& call, std::string_view name, std::size_t least, std::size_t most,
                        const Span& span) {
  for (const ast::Argument& argument : call.arguments) {
    if (!argument.name.text.empty())
      throw Error(argument.name.span, fmt::format("`{}` takes its arguments by position", name));
  }
  const std::size_t count = call.arguments.size();
  if (count >= least && count <= most) return;
  const std::string wanted = least == most
                                 ? std::to_string(least)
                                 : fmt::format("{} or {}", least, most == SIZE_MAX ? "more" : std::to_string(most));
  throw Error(span,
              fmt::format("`{}` takes {} argument{}, but has {} here", name, wanted, most == 1 ? "" : "s", count));
}

}  // namespace

Term Interpreter::evaluate(const ast::Call& call, const ast::Expression& whole) {
  // A number named like a function, such as `mean`, does not hide it.
  Term function;
  if (const auto* name = std::get_if<ast::Name>(&call.callee->node)) {
    const Binding* binding = frame_->find(name->text);
    if (binding == nullptr) binding = constants_.find(name->text);
    if (binding == nullptr || !is_callable(binding->term)) function = function_named(name->text);
  }
  if (function.unset()) function = evaluate(call.callee);
  if (!is_callable(function)) {
    throw Error(call.callee->span,
                fmt::format("`{}` is {}, which cannot be called", call.callee->span.text(), describe(function)));
  }
  // Asking an array's length does not read its values.
  const Binding* measured = frontend::call_of(whole, "len") != nullptr && call.arguments.size() == 1
                                ? frame_->find(call.arguments[0].value->span.text())
                                : nullptr;
  const std::shared_ptr<bool> unread =
      measured != nullptr && measured->read && !*measured->read ? measured->read : nullptr;
  const bool before = from_data_;
  Arguments arguments{{}, {}, call, whole};
  for (const ast::Argument& argument : call.arguments) {
    from_data_ = false;
    arguments.values.push_back(evaluate(argument.value));
    arguments.from_data.push_back(from_data_);
  }
  if (unread) *unread = false;
  from_data_ = std::ranges::count(arguments.from_data, true) > 0;
  Term result = dispatch(context_, function, [&](const Term& one) { return this->call(one, arguments); }, whole.span);
  from_data_ = from_data_ || before;
  return result;
}

Term Interpreter::call(const Term& function, const Arguments& arguments) {
  const auto& code = function.as<FunctionForm>()->code;
  const Span& span = arguments.whole.span;
  if (std::holds_alternative<const ast::Lambda*>(code)) return call_lambda(function, arguments);
  if (const auto* routine = std::get_if<const ast::Function*>(&code)) {
    return call_routine(routines_.functions.at((*routine)->name.text), arguments);
  }
  if (const auto* family = std::get_if<const Distribution*>(&code)) {
    std::vector<std::string> parameters;
    for (const Parameter& parameter : (*family)->parameters) parameters.emplace_back(parameter.name);
    MeasureForm form{*family, &arguments.whole, {}};
    Terms ordered;
    for (const std::size_t i : match_arguments(arguments.call, parameters, span)) {
      ordered.push_back(arguments.values[i]);
      form.spans.push_back(arguments.call.arguments[i].value->span);
    }
    return make_measure(context_, form, ordered, span);
  }
  const auto& name = std::get<std::string>(code);
  if (const Builtin* builtin = name.ends_with("__") ? find_stan_builtin(name) : find_builtin(name)) {
    require_positional(arguments.call, name, builtin->least_arguments, builtin->most_arguments, span);
    if (name == "len") from_data_ = false;
    if (!builtin->apply) return tabulate(name == "reals__" ? Type::real : Type::integer, arguments);
    return builtin->apply(context_, arguments.values, span);
  }
  require_positional(arguments.call, name, 2, name == "observe" ? 3 : 2, span);
  from_data_ = false;
  return call_site(name == "observe", arguments);
}

void Interpreter::enter(Frame& frame, const ast::Expression& call, const Builder::Body& body) {
  if (calls_.size() >= deepest_calls) {
    throw Error(call.span, fmt::format("calls nest more than {} deep through `{}`; recursion is not allowed",
                                       deepest_calls, call.span.text()));
  }
  calls_.push_back(&call);
  Frame* caller = std::exchange(frame_, &frame);
  body();
  frame_ = caller;
  calls_.pop_back();
}

Term Interpreter::call_lambda(const Term& function, const Arguments& arguments) {
  const ast::Lambda& lambda = *std::get<const ast::Lambda*>(function.as<FunctionForm>()->code);

  // `fun (x, y) -> e` takes its two arguments apart or as one pair.
  const std::size_t count = lambda.parameters.size();
  Terms values = arguments.values;
  if (count > 1 && values.size() == 1 && values[0].as<TupleForm>() != nullptr && values[0].parts().size() == count) {
    values = Terms(values[0].parts());
  } else {
    const auto order = match_arguments(arguments.call, names_of(lambda.parameters), arguments.whole.span);
    for (std::size_t i = 0; i < count; ++i) values[i] = arguments.values[order[i]];
  }
  return apply_lambda(function, values, arguments.whole);
}

Term Interpreter::apply_lambda(const Term& function, const Terms& values, const ast::Expression& call) {
  const FunctionForm& form = *function.as<FunctionForm>();
  const ast::Lambda& lambda = *std::get<const ast::Lambda*>(form.code);
  Frame frame{.function = frame_->function, .prefix = frame_->prefix};
  for (std::size_t i = 0; i < form.captured.size(); ++i) frame.bindings[form.captured[i]] = {.term = function[i]};
  for (std::size_t i = 0; i < values.size(); ++i) frame.bindings[lambda.parameters[i].text] = {.term = values[i]};
  Term result;
  enter(frame, call, [&] { result = evaluate_any(lambda.body); });
  return result;
}

Term Interpreter::tabulate(Type type, const Arguments& arguments) {
  const ast::Expression& call = arguments.whole;
  const Term& function = arguments.values.back();
  Shape shape;
  for (const Term& size : std::span(arguments.values).first(arguments.values.size() - 1)) {
    shape.push_back(sized_extent(context_, require_integer(size, call.span, "a size"), call.span));
  }
  int cost = 0;
  const ast::Lambda& lambda = *std::get<const ast::Lambda*>(function.as<FunctionForm>()->code);
  frontend::for_each_expression(lambda.body, [&](const ast::Expr&) { ++cost; });
  for (const Term& part : function.parts()) cost += part.is_array() ? part.array().cost : 0;
  return computed_array(type, shape, {function}, cost, [this, type, &call](const Terms& parts, const Indices& at) {
    Terms indices;
    for (const Int& position : at) indices.emplace_back(builder_.integer(position + context_.origin()));
    return widen(apply_lambda(parts[0], indices, call).scalar(), type);
  });
}

Term Interpreter::call_routine(const Routine& routine, const Arguments& arguments) {
  const std::string& name = routine.function.name.text;
  const int ordinal = ++prefixes_[frame_->prefix + name];
  Frame frame{.scope = &routine.scope,
              .function = name,
              .prefix = fmt::format("{}{}{}/", frame_->prefix, name, ordinal > 1 ? fmt::format("#{}", ordinal) : "")};
  auto& calls = context_.program.calls;
  // The defs of Stan's library, whose names hold an `@`, are no calls of the user's.
  if (std::pair edge(frame_->function, name);
      name.find('@') == std::string::npos && std::ranges::count(calls, edge) == 0)
    calls.push_back(std::move(edge));

  start(frame);
  const auto order = match_arguments(arguments.call, names_of(routine.function.parameters), arguments.whole.span);
  for (std::size_t i = 0; i < order.size(); ++i) {
    const bool from_data = arguments.from_data[order[i]];
    frame.bindings[routine.function.parameters[i].text] = {.term = arguments.values[order[i]],
                                                           .from_data = from_data,
                                                           .read = from_data ? std::make_shared<bool>() : nullptr};
  }
  const Span statement = context_.statement;
  const int first_buffer = first_buffer_;
  Term outer = std::exchange(result_, {});
  enter(frame, arguments.whole, [&] { execute(routine.function.body); });
  context_.statement = statement;
  first_buffer_ = first_buffer;
  return std::exchange(result_, outer);
}

void Interpreter::start(Frame& frame) {
  for (const std::string& name : frame.scope->variables) {
    if (const Binding* constant = constants_.find(name)) (frame.bindings[name] = *constant).owns = false;
  }
}

// `observe("y[{i}]", D)` reads the data `y`, unless that address is given.
void Interpreter::observe_data(Request& request) {
  const Address& address = request.name.address;
  const std::string stem = stem_of(address);
  const auto& declarations = context_.program.declarations;
  const auto found = std::ranges::find(declarations, stem, &DataDeclaration::name);
  if (found == declarations.end() || data_.arrays[found - declarations.begin()].unset()) return;
  if (may_be_given(context_, address)) {
    if (found->implicit || !found->default_value)
      throw Error(request.span, fmt::format("`{}` has a value both in the data and from --given", stem));
    return;
  }
  Address plain{.pieces = {stem}};
  std::vector<Subscript> subscripts;
  for (const Int& index : request.name.values) {
    plain = plain.element();
    subscripts.push_back({.low = index, .span = request.span});
  }
  if (plain.pieces != address.pieces) return;
  request.source = Request::Source::data;
  request.name = {{.pieces = {stem}}, {}};
  request.whole = data_.arrays[found - declarations.begin()];
  request.selection = select_part(context_, request.whole, subscripts, stem);
}

Term Interpreter::call_site(bool observes, const Arguments& arguments) {
  const Span& span = arguments.whole.span;
  if (frame_ == &constants_) throw Error(span, "only the model, the guide and functions may draw or observe");
  require_measure(arguments.values[1], arguments.call.arguments[1].value->span);
  const auto emit = [&](const Term& address) {
    const auto* text = address.as<TextForm>();
    if (text == nullptr)
      throw Error(arguments.call.arguments[0].value->span,
                  "an address must be a string, but this is " + describe(address));
    Indices holes;
    for (const Term& hole : address.parts()) holes.emplace_back(hole.scalar());
    Request request{.span = span,
                    .name = routines_.naming.address(context_, text->string->pieces, holes),
                    .measure = arguments.values[1]};
    if (context_.is_stan()) {
      const Name stem = routines_.naming.address(context_, {frame_->prefix + text->string->pieces[0]}, {});
      request.name = counted(stem, nullptr);
    }
    if (sampled_.first == &arguments.whole) request.variable = sampled_.second;
    if (arguments.values.size() == 3) {
      request.source = Request::Source::value;
      request.whole = arguments.values[2];
      request.selection = select_part(context_, request.whole, {}, "");
    } else if (observes) {
      request.source = Request::Source::given;
      observe_data(request);
    } else if (const std::string stem = stem_of(request.name.address);
               !context_.in_guide() && names_data(context_.program, stem)) {
      throw Error(
          span,
          fmt::format("`{0}` is data, so this address is its own: observe it with `{0} ~ ...`, or draw under another",
                      stem));
    }
    const Term value = emit_request(context_, request);
    const bool wanted = &arguments.whole != discarded_;
    return value.unset() && wanted ? read_part(context_, request.whole, request.selection, span) : value;
  };
  return dispatch(context_, arguments.values[0], emit, span);
}

}  // namespace mote::ir
