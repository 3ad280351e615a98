#include "ir/lowering/measures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/hints.hpp"
#include "ir/lowering/arrays.hpp"
#include "ir/lowering/join.hpp"
#include "ir/lowering/linear_algebra.hpp"
#include "ir/lowering/subscripts.hpp"

namespace mote::ir {
namespace {

using Kind = Parameter::Kind;

// Up to this many, components that each take a vector are listed one by one.
constexpr std::int64_t most_listed_components = 256;

const MeasureForm& form_of(const Term& measure) { return *measure.as<MeasureForm>(); }
Kind kind_of(const Term& measure, std::size_t i) { return form_of(measure).family->parameters[i].kind; }
bool is_matrix_kind(Kind kind) { return kind == Kind::covariance || kind == Kind::factor; }
bool is_scalar_kind(Kind kind) { return kind == Kind::real || kind == Kind::integer || kind == Kind::number; }

Term row_of(Context& context, const Term& array, const Indices& at, const Span& span) {
  Selection selection{.selectors = {at.begin(), at.end()}};
  selection.shape.assign(array.shape().begin() + std::ssize(at), array.shape().end());
  for (const Extent& extent : selection.shape)
    selection.selectors.push_back(consecutive(context.builder.integer(0), extent));
  return read_part(context, array, selection, span);
}

Vector vector_of(const Term& array) { return {array[0].scalar(), Int(array[1].scalar()), array.shape()[0].size}; }

// How the arguments of one law are read: by element, or with their last dimension running over components.
enum class Reading : std::uint8_t { elements, components };

// Calls `visit` with each array or scalar argument at any depth, and how many of its dimensions one law takes.
void for_each_argument(const Term& measure, Reading reading,
                       const std::function<void(const Term&, std::size_t)>& visit) {
  for (std::size_t i = 0; i < measure.parts().size(); ++i) {
    const Kind kind = kind_of(measure, i);
    const Term& argument = measure[i];
    if (kind == Kind::law) {
      for_each_argument(argument, reading, visit);
    } else if (kind == Kind::components && argument.as<ListForm>() != nullptr) {
      for (const Term& component : argument.parts()) for_each_argument(component, reading, visit);
    } else if (kind == Kind::components) {
      for_each_argument(argument, Reading::components, visit);
    } else if (is_scalar_kind(kind)) {
      visit(argument, reading == Reading::components && argument.is_array() ? 1 : 0);
    } else {
      visit(argument, is_matrix_kind(kind) ? 2 : 1);
    }
  }
}

// The measure with `change` applied to each array or scalar argument at any depth.
Term map_arguments(const Term& term, const std::function<Term(const Term&, Kind)>& change) {
  Terms parts;
  for (std::size_t i = 0; i < term.parts().size(); ++i) {
    const bool nested = term[i].as<MeasureForm>() != nullptr || term[i].as<ListForm>() != nullptr;
    parts.push_back(nested ? map_arguments(term[i], change) : change(term[i], kind_of(term, i)));
  }
  return {term.form(), std::move(parts)};
}

// The law's layout, with no values in it.
Law outline(const Term& measure) {
  Law law{form_of(measure).family, {}};
  for (std::size_t i = 0; i < measure.parts().size(); ++i) {
    const Kind kind = kind_of(measure, i);
    if (kind == Kind::law || kind == Kind::components) {
      std::vector<Law> inner;
      for (const Term& part : measure[i].as<ListForm>() != nullptr ? measure[i].parts() : Terms{measure[i]})
        inner.push_back(outline(part));
      law.arguments.emplace_back(std::move(inner));
    } else if (!is_scalar_kind(kind)) {
      law.arguments.emplace_back(Vector());
    } else if (kind == Kind::real || !measure[i].is_numeric() || measure[i].type() == Type::real) {
      law.arguments.emplace_back(Real());
    } else {
      law.arguments.emplace_back(Int());
    }
  }
  return law;
}

Law read_law(Context& context, const Term& measure, const Indices& at, Reading reading, const Span& span) {
  Law law{form_of(measure).family, {}};
  for (std::size_t i = 0; i < measure.parts().size(); ++i) {
    const Kind kind = kind_of(measure, i);
    const Term& argument = measure[i];
    if (kind == Kind::law || kind == Kind::components) {
      const bool listed = argument.as<ListForm>() != nullptr;
      std::vector<Law> inner;
      for (const Term& part : listed ? argument.parts() : Terms{argument}) {
        inner.push_back(read_law(context, part, at, kind == Kind::law || listed ? reading : Reading::components, span));
      }
      law.arguments.emplace_back(std::move(inner));
    } else if (is_matrix_kind(kind)) {
      law.arguments.emplace_back(vector_of(argument));
    } else if (kind == Kind::vector || (reading == Reading::components && argument.is_array())) {
      law.arguments.emplace_back(vector_of(row_at(context, argument, at, span)));
    } else if (kind == Kind::real || argument.type() == Type::real) {
      law.arguments.emplace_back(Real(widen(element(context, argument, at, span), Type::real)));
    } else {
      law.arguments.emplace_back(Int(widen(element(context, argument, at, span), Type::integer)));
    }
  }
  if (auto* size = std::get_if<Int>(law.arguments.data()); size != nullptr && law.family->elements)
    *size = context.constants.fold(*size);
  return law;
}

class MeasureBuilder {
 public:
  MeasureBuilder(Context& context, const MeasureForm& form, const Span& span)
      : context_(context), form_(form), span_(span) {}

  Term build(Terms arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i] = prepare(i, arguments[i]);
    Term measure(form_, std::move(arguments));
    if (const std::string reason = malformation(outline(measure)); !reason.empty()) throw Error(span_, reason);
    if (std::ranges::all_of(measure.parts(), &Term::is_numeric)) batch_shape(context_, measure, span_);
    return measure;
  }

 private:
  [[nodiscard]] Error refusal(std::size_t i, const Term& argument, std::string_view wanted) const {
    return {form_.spans[i], fmt::format("the {} of {} must be {}, but this is {}", form_.family->parameters[i].name,
                                        form_.family->name, wanted, describe(argument))};
  }

  void same_length(const Extent& extent, const Span& span) {
    length_ = length_.empty() ? Shape{extent} : agree(context_, length_, {extent}, span);
  }

  Term prepare(std::size_t i, const Term& argument) {
    const Span& span = form_.spans[i];
    const Kind kind = form_.family->parameters[i].kind;
    if (kind == Kind::number) return argument;
    if (kind == Kind::law || kind == Kind::components) {
      if (kind == Kind::components && argument.as<ListForm>() != nullptr) return listed(i, argument);
      if (argument.as<MeasureForm>() == nullptr) throw refusal(i, argument, "a distribution");
      require_plain(argument, span);
      return kind == Kind::law ? argument : components(argument, span);
    }
    require_numeric(argument, span);
    if (kind == Kind::integer && argument.type() == Type::real) throw refusal(i, argument, "an int");
    if (kind == Kind::integer && form_.family->elements) {
      const Int size = context_.constants.fold(require_integer(argument, span, "the size of a matrix"));
      if (!size.constant() && context_.program.dataset) throw refusal(i, argument, "one int that the data fixes");
      return sized_extent(context_, size, span).size;
    }
    if (is_scalar_kind(kind)) return argument;
    if (is_matrix_kind(kind) ? argument.rank() != 2 : argument.rank() == 0) {
      throw refusal(i, argument, is_matrix_kind(kind) ? "a matrix" : "an array");
    }
    same_length(argument.shape().back(), span);
    if (context_.program.dataset && !length_[0].size.constant() && form_.family->domain >= Domain::real_vector)
      throw refusal(i, argument, "of one length that the data fixes");
    if (kind == Kind::covariance) return cholesky(context_, argument, span);
    if (kind == Kind::factor) {
      same_length(argument.shape()[0], span);
      return dense(context_, argument, span);
    }
    return argument.rank() == 1 ? dense(context_, argument, span) : argument;
  }

  static void require_plain(const Term& measure, const Span& span) {
    for_each_argument(measure, Reading::elements,
                      [&](const Term& argument, std::size_t) { require_numeric(argument, span); });
  }

  Term listed(std::size_t i, const Term& list) {
    const Span& span = form_.spans[i];
    for (const Term& item : list.parts()) {
      if (item.as<MeasureForm>() == nullptr) throw refusal(i, item, "distributions");
      require_plain(item, span);
      if (const auto extent = outcome_extent(item), first = outcome_extent(list[0]); extent && first)
        agree(context_, {*first}, {*extent}, span);
    }
    same_length(fixed_extent(context_.builder.integer(list.parts().size())), span);
    return list;
  }

  Term components(const Term& measure, const Span& span) {
    bool takes_vectors = false;
    bool varies = false;
    for_each_argument(measure, Reading::elements, [&](const Term& argument, std::size_t own) {
      takes_vectors = takes_vectors || own > 0;
      if (argument.rank() == own) return;
      varies = true;
      same_length(argument.shape()[argument.rank() - own - 1], span);
    });
    if (!varies) throw Error(span, "the components must be a list of distributions, or one with array parameters");
    if (!takes_vectors) {
      return map_arguments(measure, [&](const Term& x, Kind) { return x.rank() == 1 ? dense(context_, x, span) : x; });
    }
    const std::int64_t count =
        length_[0].size.constant().value_or(context_.program.dataset ? most_listed_components + 1 : 1);
    if (count > most_listed_components || batch_shape(context_, measure, span).size() > 1) {
      throw Error(span, fmt::format("components that take vectors must be at most {}, and the same for every element",
                                    most_listed_components));
    }
    Terms list;
    for (std::int64_t k = 0; k < count; ++k) {
      list.push_back(map_arguments(measure, [&](const Term& x, Kind kind) {
        if (is_matrix_kind(kind)) return x;
        const Indices at{context_.builder.integer(k)};
        return kind == Kind::vector ? row_at(context_, x, at, span) : Term(element(context_, x, at, span));
      }));
    }
    return {ListForm(), std::move(list)};
  }

  Context& context_;
  const MeasureForm& form_;
  const Span& span_;
  // What the vector arguments and the components agree on.
  Shape length_;
};

// Calls `use` on the terms, with every choice among them, or in a list among them, taken out in turn.
Term without_choices(Context& context, const Terms& terms, const std::function<Term(const Terms&)>& use,
                     const Span& span) {
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const auto replaced = [&](const Term& term) {
      Terms changed = terms;
      changed[i] = term;
      return without_choices(context, changed, use, span);
    };
    if (terms[i].as<ChoiceForm>() != nullptr) return dispatch(context, terms[i], replaced, span);
    const auto is_choice = [](const Term& item) { return item.as<ChoiceForm>() != nullptr; };
    if (terms[i].as<ListForm>() != nullptr && std::ranges::any_of(terms[i].parts(), is_choice)) {
      return without_choices(
          context, terms[i].parts(), [&](const Terms& items) { return replaced({ListForm(), items}); }, span);
    }
  }
  return use(terms);
}

// The same value, by way of selects that tell the checker its range, which the formulas are too hard to show.
Real promised(Real value, Score kind, const Law& law, const Outcome& x) {
  if (value.constant() || law.family->log_mass) return value;
  const bool density = kind == Score::density;
  const auto* real = std::get_if<Real>(&x);
  const Real point = real != nullptr ? *real : std::holds_alternative<Int>(x) ? to_real(std::get<Int>(x)) : Real(0);
  const Bool inside = in_support(law, x);
  const double high = density && has_density(law) ? infinity : 0;
  const Real regular = promise(value, {-infinity, density ? infinity : 0}, true);
  const Real other = promise(value, {-infinity, std::min(high, std::numeric_limits<double>::max())}, false);
  return select(is_nan(point), value, select(inside && (density || !has_atoms(law)), regular, other));
}

}  // namespace

Term make_measure(Context& context, const MeasureForm& form, const Terms& arguments, const Span& span) {
  return without_choices(
      context, arguments, [&](const Terms& plain) { return MeasureBuilder(context, form, span).build(plain); }, span);
}

void require_measure(const Term& term, const Span& span) {
  if (term.as<ChoiceForm>() != nullptr) return require_measure(term[1], span);
  if (term.as<MeasureForm>() != nullptr) return;
  const auto* function = term.as<FunctionForm>();
  const bool family = function != nullptr && std::holds_alternative<const Distribution*>(function->code);
  throw Error(span, family ? "this distribution lacks its arguments"
                           : "expected a distribution, but this is " + describe(term));
}

Shape batch_shape(Context& context, const Term& measure, const Span& span) {
  Shape batch;
  for_each_argument(measure, Reading::elements, [&](const Term& argument, std::size_t own) {
    require_numeric(argument, span);
    const Shape leading(argument.shape().begin(), argument.shape().end() - static_cast<std::ptrdiff_t>(own));
    if (!leading.empty()) batch = batch.empty() ? leading : agree(context, batch, leading, span);
  });
  return batch;
}

std::optional<Extent> outcome_extent(const Term& measure) {
  const Domain domain = domain_of(outline(measure));
  if (domain == Domain::real || domain == Domain::integer) return std::nullopt;
  std::optional<Extent> extent;
  for_each_argument(measure, Reading::elements, [&](const Term& argument, std::size_t own) {
    if (own == 1) extent = argument.shape().back();
  });
  return extent;
}

Shape matrix_shape(Context& context, const Term& measure) {
  if (!form_of(measure).family->elements) return {};
  if (kind_of(measure, 1) == Kind::covariance) return measure[1].shape();
  const Extent side = fixed_extent(context.constants.fold(Int(widen(measure[0].scalar(), Type::integer))));
  return {side, side};
}

Shape batch_of_matrices(Context& context, const Shape& whole, const Shape& matrix, const Span& span) {
  const auto own = static_cast<std::ptrdiff_t>(std::min(whole.size(), matrix.size()));
  agree(context, matrix, {whole.end() - own, whole.end()}, span);
  return {whole.begin(), whole.end() - own};
}

Vector matrix_at(Context& context, const Term& array, const Indices& at, const Span& span) {
  return vector_of(dense(context, array.rank() == 2 ? array : row_of(context, array, at, span), span));
}

Type outcome_type(const Term& measure) {
  const Domain domain = domain_of(outline(measure));
  return domain == Domain::integer || domain == Domain::integer_vector ? Type::integer : Type::real;
}

Term row_at(Context& context, const Term& array, const Indices& at, const Span& span) {
  return dense(context, array.rank() == 1 ? array : row_of(context, array, at, span), span);
}

Law law_at(Context& context, const Term& measure, const Indices& at, const Span& span) {
  return read_law(context, measure, at, Reading::elements, span);
}

void check_arguments(Context& context, const Term& measure, const Law& law, const Name* name) {
  requirements(law, [&](Requirement requirement) {
    // A requirement on an element of a vector shows its index and its value.
    if (context.is_stan() && kind_of(measure, requirement.parameter) == Kind::vector &&
        requirement.values.size() == 2 && requirement.values[0].type() == Machine::i64) {
      requirement.values[0] = context.builder.integer(Int(requirement.values[0]) + context.origin());
    }
    context.check(requirement.holds, Hazard::invalid_parameter, form_of(measure).spans[requirement.parameter],
                  requirement.message, requirement.values, name);
  });
}

Outcome outcome_for(const Law& law, const Term& value) {
  if (value.is_array()) return vector_of(value);
  if (domain_of(law) == Domain::real || value.type() == Type::real) return Real(widen(value.scalar(), Type::real));
  return Int(widen(value.scalar(), Type::integer));
}

Term score(Context& context, Score kind, const Term& measure, const Term& value, const Span& span) {
  require_measure(measure, span);
  require_numeric(value, span);
  const auto score_one = [&](const Term& one) {
    if (kind != Score::density && !has_cdf(outline(one))) {
      throw Error(span, fmt::format("{} has no cumulative distribution function", form_of(one).family->name));
    }
    Shape shape = value.shape();
    const auto extent = outcome_extent(one);
    if (extent) {
      agree(context, {*extent}, shape.empty() ? shape : Shape{shape.back()}, span);
      shape.pop_back();
    }
    if (const Shape matrix = matrix_shape(context, one); !matrix.empty())
      shape = batch_of_matrices(context, shape, matrix, span);
    const Shape batch = batch_shape(context, one, span);
    if (!batch.empty()) shape = shape.empty() ? batch : agree(context, batch, shape, span);
    const auto entry = [&context, kind, span, vector = extent.has_value()](const Terms& parts,
                                                                           const Indices& at) -> Value {
      const Law law = law_at(context, parts[0], at, span);
      check_arguments(context, parts[0], law, nullptr);
      const Outcome x = law.family->elements ? matrix_at(context, parts[1], at, span)
                                             : outcome_for(law, vector ? row_at(context, parts[1], at, span)
                                                                       : element(context, parts[1], at, span));
      const auto function = kind == Score::cdf ? log_cdf : log_ccdf;
      return promised(context.builder.real(kind == Score::density ? log_density(law, x) : function(law, x)), kind, law,
                      x);
    };
    return shape.empty() ? Term(entry({one, value}, {})) : computed_array(Type::real, shape, {one, value}, 60, entry);
  };
  return dispatch(context, measure, score_one, span);
}

}  // namespace mote::ir
