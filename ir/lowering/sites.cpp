#include "ir/lowering/sites.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/lowering/arrays.hpp"
#include "ir/lowering/data.hpp"
#include "ir/lowering/given.hpp"
#include "ir/lowering/join.hpp"
#include "ir/lowering/measures.hpp"
#include "ir/lowering/naming.hpp"
#include "ir/lowering/operators.hpp"
#include "ir/math.hpp"

namespace mote::ir {
namespace {

using Source = Request::Source;

Law layout_of(const Law& law) {
  return map_operands(law, [](Value) { return Value(); });
}

// The sites of one request whose measure and proposal are no choices.
class RequestEmitter {
 public:
  RequestEmitter(Context& context, const Request& request)
      : context_(context),
        builder_(context.builder),
        request_(request),
        span_(request.span),
        extent_(outcome_extent(request.measure)),
        matrix_(matrix_shape(context, request.measure)),
        type_(outcome_type(request.measure)) {}

  Term run() {
    settle_shape();
    // Arguments that all elements share are checked once, where it is known that there is an element.
    const bool hoist = !batched_ && matrix_.empty() && !batch_.empty() &&
                       std::ranges::all_of(batch_, [](const Extent& e) { return e.size.constant() > 0; });
    if (hoist) check_laws(laws_at({}), name_of(located(Indices(batch_.size(), builder_.integer(0)))));
    const auto one = [&](const Indices& at) {
      const Laws laws = laws_at(at);
      if (!matrix_.empty()) return emit_matrix(laws.law, at);
      const Indices indices = located(at);
      const Name name = name_of(indices);
      if (!hoist) check_laws(laws, name);
      return emit_one(laws, indices, name);
    };
    if (request_.source == Source::data || request_.source == Source::value) {
      for_each_element(context_, batch_, one);
      return request_.source == Source::value ? request_.whole : Term();
    }
    if (batch_.empty()) return one({});
    const Value handle =
        update(context_, allocate(context_, type_, shape_, span_), batch_, [&](Value version, const Indices& at) {
          return copy_into(context_, version, type_, one(at), span_, flat_index(shape_, at));
        });
    return stored_array(type_, shape_, handle, context_.new_buffer());
  }

 private:
  struct Laws {
    Law law;
    std::optional<Law> proposal;
  };

  void settle_shape() {
    batch_ = batch_shape(context_, request_.measure, span_);
    if (!request_.proposal.unset()) settle_proposal();
    batched_ = !batch_.empty();
    shape_ = batch_;
    if (extent_) shape_.push_back(*extent_);
    shape_.insert(shape_.end(), matrix_.begin(), matrix_.end());
    if (request_.whole.unset()) return;

    Shape target = request_.selection.shape;
    if (!matrix_.empty()) {
      const Shape leading = batch_of_matrices(context_, target, matrix_, span_);
      batch_ = batched_ ? agree(context_, leading, batch_, span_) : leading;
      shape_ = target;
      return;
    }
    if (batched_ || (extent_ && target.empty())) {
      target = agree(context_, target, shape_, span_);
    } else if (extent_) {
      target.back() = agree(context_, {target.back()}, shape_, span_)[0];
    }
    if (extent_ && !request_.selection.whole_rows) {
      throw Error(span_, "the outcome of a vector distribution must fill a whole array or a whole row");
    }
    shape_ = batch_ = target;
    if (extent_) batch_.pop_back();
  }

  void settle_proposal() {
    if (!matrix_.empty() || !matrix_shape(context_, request_.proposal).empty())
      throw Error(span_, "a distribution of matrices takes no `via`, and is none; use a guide");
    const Shape batch = batch_shape(context_, request_.proposal, span_);
    if (!batch.empty()) batch_ = batch_.empty() ? batch : agree(context_, batch_, batch, span_);
    const auto extent = outcome_extent(request_.proposal);
    agree(context_, extent_ ? Shape{*extent_} : Shape(), extent ? Shape{*extent} : Shape(), span_);
  }

  Laws laws_at(const Indices& at) {
    Laws laws{law_at(context_, request_.measure, at, span_), {}};
    if (!request_.proposal.unset()) laws.proposal = law_at(context_, request_.proposal, at, span_);
    return laws;
  }

  void check_laws(const Laws& laws, const Name& name) {
    check_arguments(context_, request_.measure, laws.law, &name);
    if (laws.proposal) check_arguments(context_, request_.proposal, *laws.proposal, &name);
  }

  // The indices of the site's element in the whole array. Those of a vector outcome lack the last.
  Indices located(const Indices& at) {
    if (request_.whole.unset()) return at;
    const Terms& selectors = request_.selection.selectors;
    return locate(context_, {selectors.begin(), selectors.end() - (extent_ ? 1 : 0)}, at, span_);
  }

  [[nodiscard]] Name name_of(const Indices& indices) const {
    return with_indices(context_, request_.name, indices, request_.whole.unset() ? shape_ : request_.whole.shape());
  }

  // What `read` supplies for the site's outcome: one scalar, or all of a vector's elements.
  Supplied supplied(const Indices& indices, const Name& name, const std::function<Supplied(const Indices&)>& read) {
    if (!extent_) return read(indices);
    const Cell count(builder_, Machine::i64);
    count.store(builder_.integer(0));
    bool always = true;
    const Shape row{shape_.back()};
    const Value handle =
        update(context_, allocate(context_, Type::real, row, span_), row, [&](Value version, const Indices& k) {
          Indices full = indices;
          full.push_back(k[0]);
          const Supplied one = read(full);
          always = always && one.present.constant() == true;
          count.store(Int(count.load()) + to_int(one.present));
          return set(version, k[0], widen(one.value.scalar(), Type::real));
        });
    const Term values = stored_array(Type::real, row, handle, context_.new_buffer());
    if (always) return {builder_.boolean(true), values};
    const Int found(count.load());
    context_.check(found == 0 || found == row[0].size, Hazard::missing_data, span_,
                   "only {} of this vector's {} elements have a value; it needs all or none", {found, row[0].size},
                   &name);
    return {found > 0, values};
  }

  Term emit_one(const Laws& laws, const Indices& indices, const Name& name) {
    if (request_.source == Source::value) {
      const auto read = [&](const Indices& at) { return Supplied{true, element(context_, request_.whole, at, span_)}; };
      return observe(laws.law, name, supplied(indices, name, read).value);
    }
    if (request_.source != Source::data) return given_or_drawn(laws, indices, name);

    if (laws.law.family->name.starts_with("MvNormal") && !laws.proposal &&
        reads_missing_data(context_, request_.whole)) {
      emit_conditionals(laws.law, indices);
    } else {
      emit_datum(laws, indices, name);
    }
    return {};
  }

  // Observes an element of data, or draws and reports it if it is missing. A guide only does the drawing.
  Term emit_datum(const Laws& laws, const Indices& indices, const Name& name) {
    const int data = request_.whole.array().data;
    const Supplied value = supplied(indices, name, [&](const Indices& at) {
      const Int flat = builder_.integer(storage_index(context_, request_.whole, at));
      return Supplied{!is_missing(context_, data, flat), stored_data(context_, data, request_.whole[0].scalar(), flat)};
    });
    const auto observed = [&] {
      if (context_.in_guide()) return value.value;
      if (!extent_ && value.present.constant() != true && !context_.options.keep_draws) {
        context_.check(!given_value(context_, name, type_, span_).present, Hazard::missing_data, span_,
                       "this element is given, but has a value in the data", {}, &name);
      }
      return observe(laws.law, name, value.value);
    };
    const auto drawn = [&] {
      Term outcome = given_or_drawn(laws, indices, name);
      if (context_.in_guide()) return outcome;
      emit_report(context_, name, outcome, false, span_);
      context_.program.sites.back().data = data;
      return outcome;
    };
    return choose(context_, value.present, observed, drawn, span_);
  }

  // A normal vector, element by element given those before, so that any of them may be missing.
  void emit_conditionals(const Law& joint, const Indices& row) {
    const auto& mean = std::get<Vector>(joint.arguments[0]);
    const auto& factor = std::get<Vector>(joint.arguments[1]);
    const Shape length{shape_.back()};
    const std::optional<Extent> extent = std::exchange(extent_, std::nullopt);
    update(context_, allocate(context_, Type::real, length, span_), length, [&](Value residuals, const Indices& at) {
      const Int k = at[0];
      const Var<Real> centre(mean[k]);
      builder_.for_range(
          0, k, [&](Int j) { centre.set(*centre + factor(k, j) * Real(get(residuals, builder_.real_type(), j))); });
      Indices indices = row;
      indices.push_back(k);
      const Term value =
          emit_datum({{find_distribution("Normal"), {*centre, factor(k, k)}}, {}}, indices, name_of(indices));
      return set(residuals, k, (Real(widen(value.scalar(), Type::real)) - *centre) / factor(k, k));
    });
    extent_ = extent;
  }

  // A site for each free element, so that all that works on scalars works on matrices.
  Term emit_matrix(const Law& joint, const Indices& at) {
    check_arguments(context_, request_.measure, joint, nullptr);
    const bool data = request_.source == Source::data;
    if (request_.source == Source::value || (data && !reads_missing_data(context_, request_.whole))) {
      const Term values = read_part(context_, request_.whole, request_.selection, span_);
      const Bool fits = explicable(joint, matrix_at(context_, values, at, span_));
      if (data) {
        context_.check(fits, Hazard::invalid_parameter, span_,
                       fmt::format("this is no matrix that {} can give", joint.family->name));
      } else {
        context_.condition(fits, span_);
      }
    }
    const Vector matrix = joint.family->elements(Args(joint), [&](const Law& law, Int row, Int column) {
      Indices full = at;
      full.insert(full.end(), {row, column});
      const Indices indices = located(full);
      const Name name = name_of(indices);
      const Term value = data ? emit_datum({law, {}}, indices, name) : emit_one({law, {}}, indices, name);
      return Real(widen(value.scalar(), Type::real));
    });
    const Term completed = stored_array(Type::real, matrix_, matrix.handle, context_.new_buffer());
    if (request_.source != Source::value && !context_.options.keep_draws) {
      for_each_element(context_, matrix_, [&](const Indices& place) {
        Indices full = at;
        full.insert(full.end(), place.begin(), place.end());
        require_as_given(context_, name_of(located(full)), Real(element(context_, completed, place, span_)), span_);
      });
    }
    return completed;
  }

  Term given_or_drawn(const Laws& laws, const Indices& indices, const Name& name) {
    const bool needed = request_.source == Source::given;
    const bool listed = (needed || !context_.options.keep_draws) &&
                        may_be_given(context_, extent_ ? name.address.element() : name.address);
    if (!listed && !needed) return draw(laws, name);
    if (!listed && !context_.options.allow_unknown_observations) {
      throw Error(span_,
                  fmt::format("this observation has no value: give one with --given {}=VALUE, or as data of that name",
                              name.address.family()));
    }
    const Supplied given = supplied(indices, name, [&](const Indices& at) {
      if (!listed) return Supplied{true, get(context_.unknown_table(type_), machine_of(type_, builder_), 0)};
      return given_value(context_, name_of(at), type_, span_);
    });
    const auto observed = [&] {
      return typed(context_.in_guide() ? given.value : observe(laws.law, name, given.value));
    };
    if (!needed) return choose(context_, given.present, observed, [&] { return draw(laws, name); }, span_);
    context_.check(given.present, Hazard::missing_data, span_, "no value is given for this observation", {}, &name);
    return observed();
  }

  // A vector's elements are reals in the IR, also where they are counts.
  Term typed(const Term& outcome) {
    if (!extent_ || type_ == Type::real) return outcome;
    return elementwise(context_, {outcome}, Type::integer, 1, span_, [](const auto& x) { return to_int(Real(x[0])); });
  }

  int add_site(Operation operation, const Laws& laws, const Name& name) {
    Site site{
        .operation = operation, .address = name.address, .law = layout_of(laws.law), .variable = request_.variable};
    site.address->element_origin = context_.origin();
    if (laws.proposal) site.proposal = layout_of(*laws.proposal);
    site.given =
        operation == Operation::observe && (request_.source == Source::draw || request_.source == Source::given);
    if (request_.source == Source::data) site.data = request_.whole.array().data;
    return context_.add_site(std::move(site), span_);
  }

  void emit_support(int id, const Laws& laws, const Outcome& outcome) {
    const auto test = context_.program.sites[id].operation == Operation::observe ? observable : in_support;
    SiteCall call{.id = id, .value = builder_.boolean(test(laws.law, outcome))};
    if (laws.proposal) call.details.push_back(builder_.boolean(in_support(*laws.proposal, outcome)));
    emit_site(builder_, Operation::support, call);
  }

  Term observe(const Law& law, const Name& name, const Term& value) {
    const Outcome outcome = outcome_for(law, value);
    if (request_.source == Source::data) {
      const std::string message =
          fmt::format("{}, which no {} can give", extent_ ? "has values" : "is {}", law.family->name);
      context_.check_data(explicable(law, outcome), Hazard::inexplicable_data, request_.whole.array().data, span_,
                          message, extent_ ? std::vector<Value>() : std::vector<Value>{value.scalar()}, &name);
    }
    if (const auto* real = std::get_if<Real>(&outcome); real != nullptr && context_.rejects)
      context_.condition(!is_nan(*real), span_);
    const int id = add_site(Operation::observe, {law, {}}, name);
    emit_site(builder_, Operation::observe,
              {.id = id, .indices = name.values, .law = law, .bounds = bounds_of(law), .outcome = outcome});
    emit_support(id, {law, {}}, outcome);
    return value;
  }

  Term draw(const Laws& laws, const Name& name) {
    if (!context_.intact) return draw_valid(laws, name);
    draw_limits(laws.law,
                [&](const Requirement& limit) { context_.check(limit.holds, Hazard::invalid_parameter, span_, {}); });
    const auto none = [&] {
      return extent_ ? zeros(context_, type_, {shape_.back()}) : builder_.zero(machine_of(type_, builder_));
    };
    return choose(context_, Bool(context_.intact->load()), [&] { return draw_valid(laws, name); }, none, span_);
  }

  Term draw_valid(const Laws& laws, const Name& name) {
    const int id = add_site(Operation::draw, laws, name);
    const Value drawn = emit_site(
        builder_, Operation::draw,
        {.id = id, .indices = name.values, .law = laws.law, .proposal = laws.proposal, .bounds = bounds_of(laws.law)},
        extent_ ? Machine::pointer : machine_of(type_, builder_));
    const Term outcome = extent_ ? stored_array(Type::real, {shape_.back()}, drawn, context_.new_buffer()) : drawn;
    emit_support(id, laws, outcome_for(laws.law, outcome));
    return typed(outcome);
  }

  Context& context_;
  Builder& builder_;
  const Request& request_;
  const Span& span_;
  std::optional<Extent> extent_;
  Shape matrix_;
  Type type_;
  // The shape of all the values, and of the sites: the same, less a vector outcome's dimension.
  Shape shape_;
  Shape batch_;
  // Whether the arguments differ between the sites.
  bool batched_ = false;
};

// Weight(w, v) for a `v` that is no scalar weighs once, and is certain of each part.
Term emit_certain(Context& context, Request request) {
  const Term measure = request.measure;
  const Term& value = measure.parts().back();
  const MeasureForm certain{find_distribution("Dirac"), nullptr, {measure.as<MeasureForm>()->spans.back()}};
  if (measure.parts().size() > 1) {
    const Term weight(measure.form(), {measure[0], context.builder.integer(0)});
    if (!measure[0].is_scalar())
      throw Error(request.span, "the weight must be a single number, but is " + describe(measure[0]));
    const Law law = law_at(context, weight, {}, request.span);
    check_arguments(context, weight, law, &request.name);
    emit_factor(context, context.builder.real(log_mass(law)), request.span);
  }
  if (value.is_numeric()) {
    request.measure = {certain, {value}};
    return RequestEmitter(context, request).run();
  }
  const bool observed = request.source == Source::value;
  if (value.as<TupleForm>() == nullptr && request.source == Source::draw) return value;
  if (value.as<TupleForm>() == nullptr || (!request.whole.unset() && !same_form(value, request.whole))) {
    throw Error(request.span, fmt::format("cannot compare {} with {}", describe(value), describe(request.whole)));
  }
  Terms parts;
  for (std::size_t i = 0; i < value.parts().size(); ++i) {
    Request part = request;
    part.name = with_part(request.name, i);
    part.measure = {certain, {value[i]}};
    if (observed) {
      part.whole = request.whole[i];
      part.selection = select_part(context, part.whole, {}, "");
    }
    parts.push_back(emit_certain(context, part));
  }
  return {TupleForm(), std::move(parts)};
}

}  // namespace

Term emit_request(Context& context, const Request& request) {
  const Span& span = request.span;
  const bool proposes =
      request.source == Source::data && (!context.program.dataset || reads_missing_data(context, request.whole));
  if (context.in_guide() && request.source != Source::draw && !proposes)
    throw Error(span, "a guide only draws, and cannot observe");
  Request plain = request;
  const auto with_proposal = [&](const Term& proposal) {
    plain.proposal = proposal;
    const Term& measure = plain.measure;
    if (measure.as<MeasureForm>()->family->deterministic && !measure.parts().back().is_scalar() &&
        !measure[0].is_array()) {
      return emit_certain(context, plain);
    }
    if (!request.whole.unset() && !request.whole.is_numeric()) require_numeric(request.whole, span);
    return RequestEmitter(context, plain).run();
  };
  const auto with_measure = [&](const Term& measure) {
    plain.measure = measure;
    return dispatch(context, request.proposal, with_proposal, span);
  };
  return dispatch(context, request.measure, with_measure, span);
}

}  // namespace mote::ir
