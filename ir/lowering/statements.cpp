#include <fmt/format.h>

#include <algorithm>

#include "frontend/walk.hpp"
#include "ir/lowering/arrays.hpp"
#include "ir/lowering/interpreter.hpp"
#include "ir/lowering/measures.hpp"

namespace mote::ir {
namespace {

const ast::Expr& variable_of(const ast::Expr& target) {
  const auto* index = std::get_if<ast::Index>(&target->node);
  return index != nullptr ? index->array : target;
}

const std::string& name_of(const ast::Expr& target) { return std::get<ast::Name>(variable_of(target)->node).text; }

Term widened(Context& context, const Term& value, Type type, const Span& span) {
  if (!value.is_numeric() || value.type() >= type) return value;
  return elementwise(context, {value}, type, 0, span, [type](const auto& x) { return widen(x[0], type); });
}

Term reshaped(const Term& array, Shape shape) {
  ArrayForm form = array.array();
  form.shape = std::move(shape);
  return {std::move(form), array.parts()};
}

// Whether the right side reads the very value that the draw replaces, and not just other elements or the length.
bool reads_target(const ast::Draw& draw) {
  const auto reads = [&](const auto& self, const ast::Expr& part) -> bool {
    if (frontend::call_of(*part, "len") != nullptr) return false;
    if (variable_of(part)->span.text() == name_of(draw.target)) {
      return part == variable_of(part) || draw.target == variable_of(draw.target) ||
             part->span.text() == draw.target->span.text();
    }
    bool found = false;
    frontend::for_each_child(*part, [&](const ast::Expr& child) { found = found || self(self, child); });
    return found;
  };
  return reads(reads, draw.distribution) || (draw.proposal && reads(reads, draw.proposal));
}

// Whether a draw from the measure would be one scalar.
bool draws_scalar(Context& context, const Term& measure, const Span& span) {
  if (measure.as<ChoiceForm>() != nullptr) return draws_scalar(context, measure[1], span);
  const bool plain = std::ranges::none_of(
      measure.parts(), [](const Term& part) { return part.as<TupleForm>() || part.as<FunctionForm>(); });
  return plain && !outcome_extent(measure) && matrix_shape(context, measure).empty() &&
         batch_shape(context, measure, span).empty();
}

}  // namespace

Interpreter::Interpreter(Context& context, const Routines& routines, LoopLayouts& layouts)
    : context_(context),
      builder_(context.builder),
      routines_(routines),
      layouts_(layouts),
      data_(declare_data(context)) {
  constants_.scope = &routines.constants.scope;
  for (const auto& [name, size] : data_.sizes) constants_.bindings[name] = {.term = size};
}

void Interpreter::run(const Routine& entry, const std::string& name) {
  constants_.function = name;
  execute(routines_.constants.function.body);
  Frame frame{.scope = &entry.scope, .function = name};
  start(frame);
  frame_ = &frame;
  execute(entry.function.body);
  if (!entry.scope.returns && !context_.in_guide()) report_draws(entry);
  frame_ = &constants_;
}

void Interpreter::report_draws(const Routine& entry) {
  std::map<std::string_view, Span> last_draws;
  frontend::for_each_statement(entry.function.body, [&](const ast::Statement& statement) {
    for (const frontend::Write& write : frontend::writes(statement)) last_draws[write.name] = statement.span;
  });
  for (const std::string& name : entry.scope.drawn) {
    const Binding* binding = frame_->find(name);
    if (binding == nullptr || !is_reportable(binding->term)) continue;
    context_.statement = last_draws[name];
    builder_.branch(binding->assigned,
                    [&] { emit_report(context_, {{.pieces = {name}}, {}}, binding->term, true, last_draws[name]); });
  }
}

void Interpreter::execute(const ast::Block& block) {
  for (const auto& statement : block) {
    const Context::Step step(context_, statement->span);
    context_.statement = statement->span;
    first_buffer_ = context_.buffer_count();
    from_data_ = false;
    std::visit([&](const auto& node) { execute(node, *statement); }, statement->node);
  }
}

void Interpreter::bind(const std::string& name, const Term& value, bool from_data) {
  const Term settled = settle(context_, value, context_.statement);
  const bool fresh = settled.is_array() && settled.array().fills_buffer && settled.array().buffer >= first_buffer_;
  frame_->bindings[name] = {.term = context_.define(name, context_.statement, settled),
                            .owns = fresh,
                            .depth = frame_->depth,
                            .from_data = from_data,
                            .read = from_data ? std::make_shared<bool>() : nullptr};
}

Term Interpreter::declared_zeros(const ast::Declare& declare) {
  if (declare.sizes.empty()) return builder_.zero(machine_of(declare.type, builder_));
  Shape shape;
  for (const ast::Expr& size : declare.sizes) {
    shape.push_back(sized_extent(context_, require_integer(evaluate(size), size->span, "a size"), size->span));
    if (std::holds_alternative<ast::Name>(size->node)) shape.back().labels = size->span.text();
  }
  return zeros(context_, declare.type, std::move(shape));
}

void Interpreter::execute(const ast::Declare& declare, const ast::Statement& /*whole*/) {
  const Term value = declared_zeros(declare);
  frame_->declared[declare.name.text] = {.term = value, .depth = frame_->depth};
  bind(declare.name.text, value, false);
}

Binding& Interpreter::array_variable(const ast::Expr& name) {
  const std::string& text = name_of(name);
  Binding* binding = frame_->find(text);
  if (binding == nullptr)
    throw Error(name->span, fmt::format("`{0}` has no elements yet; declare it first, as in `{0}: real[n]`", text));
  if (!binding->term.is_array())
    throw Error(name->span, fmt::format("`{}` is {}, which has no elements to assign", text, describe(binding->term)));
  require_numeric(binding->term, name->span);
  return *binding;
}

void Interpreter::write(const std::string& name, Selection selection, Term value) {
  const Span span = context_.statement;
  require_numeric(value, span);
  Binding& binding = frame_->bindings.at(name);
  frame_->own(context_, name, std::max(binding.term.type(), value.type()), span);
  const auto buffer = [id = binding.term.array().buffer](int other) { return other == id; };
  value = detach(context_, value, buffer, span);
  for (Term& selector : selection.selectors) selector = detach(context_, selector, buffer, span);
  const Term written = write_part(context_, binding.term, selection, value, span);
  binding.term = {written.form(), {context_.define(name, span, written[0]), written[1]}};
  binding.depth = std::max(binding.depth, frame_->depth);
}

void Interpreter::assign(const ast::Expr& target, const Term& value, bool from_data) {
  if (const auto* tuple = std::get_if<ast::Tuple>(&target->node)) {
    if (value.as<TupleForm>() == nullptr || value.parts().size() != tuple->parts.size()) {
      throw Error(target->span,
                  fmt::format("this takes {} values apart, but is given {}", tuple->parts.size(), describe(value)));
    }
    // An element that one part assigns must not change another part's value.
    const bool plain = std::ranges::all_of(
        tuple->parts, [](const ast::Expr& part) { return std::holds_alternative<ast::Name>(part->node); });
    const Term safe = plain ? value : detach(context_, value, [](int) { return true; }, target->span);
    first_buffer_ = context_.buffer_count();
    for (std::size_t i = 0; i < tuple->parts.size(); ++i) assign(tuple->parts[i], safe[i], from_data);
    return;
  }
  const std::string& name = name_of(target);
  if (std::holds_alternative<ast::Name>(target->node)) {
    if (const auto declared = frame_->declared.find(name); declared != frame_->declared.end() && value.is_numeric()) {
      const Term& zeros = declared->second.term;
      if (zeros.is_array() && value.is_scalar())
        throw Error(
            context_.statement,
            fmt::format("`{0}` is declared as an array, but this is a scalar; `{0}[:] = ...` sets every element",
                        name));
      const Term same = widened(context_, value, zeros.type(), target->span);
      return bind(
          name,
          zeros.is_array() ? reshaped(same, agree(context_, zeros.shape(), value.shape(), context_.statement)) : same,
          from_data);
    }
    return bind(name, value, from_data);
  }
  const std::vector<Subscript> subscripts = subscripts_of(target);
  Binding& binding = array_variable(variable_of(target));
  write(name, select_part(context_, binding.term, subscripts, name), value);
  // Only filling all of it makes the array a copy of data; the start of a path, or the known values of a series, do
  // not.
  const auto& constructs = context_.program.constructs;
  const int around = context_.position({}).construct;
  bool fills = from_data && (around < 0 || constructs[around].kind == Construct::Kind::for_loop);
  for (std::size_t d = 0; fills && d < subscripts.size(); ++d) {
    const Subscript& subscript = subscripts[d];
    const IndexRange all{0, binding.term.shape()[d].size.constant().value_or(-1)};
    fills = subscript.slice ? subscript.low.unset() && subscript.high.unset()
                            : subscript.low.is_scalar() && subscript.low.type() == Type::integer &&
                                  context_.constants.range_of(Int(subscript.low.scalar())) == all;
  }
  if (fills) {
    binding.from_data = true;
    binding.read = std::make_shared<bool>();
  }
}

void Interpreter::execute(const ast::Assign& assignment, const ast::Statement& /*whole*/) {
  if (!std::holds_alternative<ast::Tuple>(assignment.target->node))
    sampled_ = {assignment.value.get(), name_of(assignment.target)};
  const Term value = evaluate(assignment.value);
  assign(assignment.target, value,
         from_data_ || (chosen_by_data_ && std::holds_alternative<ast::Name>(assignment.target->node)));
}

Name Interpreter::counted(Name stem, const ast::Expr& index) {
  frontend::Names used;
  if (index) frontend::add_free_names(index, used);
  for (const Counter& counter : counters_) {
    if (counter.frame == frame_ && used.contains(counter.variable)) continue;
    stem = with_index(context_, stem, counter.value);
    stem.address.indices.back().labels = counter.labels;
  }
  return stem;
}

void Interpreter::observe_declared(const ast::Draw& draw, Request request, int data) {
  const std::string& name = name_of(draw.target);
  request.source = Request::Source::data;
  request.name = routines_.naming.address(context_, {name}, {});
  request.whole = data_.arrays[data];
  std::vector<Subscript> subscripts = subscripts_of(draw.target);
  const auto emit = [&] {
    request.selection = select_part(context_, request.whole, subscripts, name);
    if (draw.declared) agree(context_, request.selection.shape, declared_zeros(*draw.declared).shape(), request.span);
    emit_request(context_, request);
  };
  if (!request.whole.array().ragged || !subscripts.empty()) return emit();
  if (!draws_scalar(context_, request.measure, request.span)) require_numeric(request.whole, draw.target->span);
  for_each_element(context_, {request.whole.shape()[0]}, [&](const Indices& row) {
    subscripts = {{.low = row[0], .span = request.span}};
    emit();
  });
}

void Interpreter::execute(const ast::Draw& draw, const ast::Statement& whole) {
  if (frame_ == &constants_) throw Error(whole.span, "only the model, the guide and functions may draw or observe");
  const std::string& name = name_of(draw.target);
  const Binding* held = frame_->find(name);
  const bool discards = held != nullptr && held->read && !*held->read && !reads_target(draw);
  Request request{.span = whole.span, .measure = evaluate(draw.distribution)};
  require_measure(request.measure, draw.distribution->span);
  if (draw.proposal) {
    request.proposal = evaluate(draw.proposal);
    require_measure(request.proposal, draw.proposal->span);
  }
  if (const int data = data_named(name); data >= 0) return observe_declared(draw, std::move(request), data);

  if (discards && !context_.is_stan()) {
    throw Error(whole.span, fmt::format("`{0}` holds a value computed from data, which this draw would throw away; to "
                                        "score that value, write `observe(\"{0}\", ..., {0})`",
                                        name));
  }
  const bool by_element = std::holds_alternative<ast::Index>(draw.target->node);
  const std::vector<Subscript> subscripts = subscripts_of(draw.target);
  request.variable = name;
  request.name =
      counted(routines_.naming.address(context_, {frame_->prefix + name}, {}), by_element ? draw.target : nullptr);
  if (draw.declared) frame_->declared[name] = {.term = declared_zeros(*draw.declared), .depth = frame_->depth};
  const auto declared = frame_->declared.find(name);
  if (by_element) {
    request.whole = array_variable(variable_of(draw.target)).term;
  } else if (declared != frame_->declared.end()) {
    request.whole = declared->second.term;
  }
  request.selection = select_part(context_, request.whole, subscripts, name);

  const Term value = emit_request(context_, request);
  if (by_element) return write(name, request.selection, value);
  if (draw.declared && value.is_numeric() && value.type() > std::max(draw.declared->type, Type::integer)) {
    throw Error(whole.span, fmt::format("`{}` is declared to hold integers, but this distribution gives reals", name));
  }
  bind(name, request.whole.unset() ? value : widened(context_, value, request.whole.type(), whole.span), false);
}

void Interpreter::execute(const ast::Evaluate& evaluation, const ast::Statement& whole) {
  discarded_ = evaluation.call.get();
  if (evaluate_any(evaluation.call).as<MeasureForm>() != nullptr) {
    throw Error(whole.span, "this distribution is not used; draw from it with `x ~ ...`");
  }
}

void Interpreter::record_elements(const ast::Expr& target) {
  const std::string& name = name_of(target);
  const Term array = evaluate(variable_of(target));
  const Selection selection = select_part(context_, array, subscripts_of(target), name);
  const Term values = read_part(context_, array, selection, target->span);
  const Name stem = counted({{.pieces = {name}}, {}}, target);
  for_each_element(context_, selection.shape, [&](const Indices& at) {
    const Name full =
        with_indices(context_, stem, locate(context_, selection.selectors, at, target->span), array.shape());
    emit_report(context_, full, element(context_, values, at, target->span), false, target->span);
  });
}

void Interpreter::execute(const ast::Record& record, const ast::Statement& whole) {
  if (context_.in_guide() && !record.result && frame_->prefix.empty())
    throw Error(whole.span, "a guide reports nothing; record this in the model");
  if (record.name.text.empty() && !context_.in_guide()) return record_elements(record.value);
  const Term value = evaluate(record.value);
  if (context_.in_guide()) return;
  const Name name{{.pieces = {record.name.text}}, {}};
  emit_report(context_, record.result ? name : counted(name, nullptr), value, record.result, record.value->span);
}

void Interpreter::execute(const ast::Return& leave, const ast::Statement& /*whole*/) {
  result_ = evaluate(leave.results[0].value);
}

void Interpreter::execute(const ast::Probe& probe, const ast::Statement& whole) {
  emit_probe(context_, evaluate(probe.value), whole.span);
}

}  // namespace mote::ir
