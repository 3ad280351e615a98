// Mixtures and point masses.
#include "ir/distributions/mixed.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/distribution.hpp"
#include "ir/distributions/formulas.hpp"
#include "ir/distributions/samplers.hpp"

namespace mote::ir {
namespace {

using Kind = Parameter::Kind;

// Visits each argument, also of the laws that `law` wraps, that holds a value for every component.
void for_batched(Law& law, const std::function<void(Law&, std::size_t)>& visit) {
  for (std::size_t i = 0; i < law.arguments.size(); ++i) {
    Argument& argument = law.arguments[i];
    const Kind kind = law.family->parameters[i].kind;
    if (kind == Kind::law) for_batched(std::get<std::vector<Law>>(argument).front(), visit);
    if (kind <= Kind::number && std::holds_alternative<Vector>(argument)) visit(law, i);
  }
}

// How many components each such argument has. A plain list has no such arguments.
std::vector<Int> batch_sizes(std::vector<Law> components) {
  std::vector<Int> sizes;
  for (Law& law : components) {
    for_batched(law, [&](const Law& owner, std::size_t i) { sizes.push_back(Args(owner).vector(i).size); });
  }
  return sizes;
}

Law component_at(Law batch, Int index) {
  for_batched(batch, [&](Law& owner, std::size_t i) {
    const Real element = Args(owner).vector(i)[index];
    owner.arguments[i] = owner.family->parameters[i].kind == Kind::integer ? Argument(to_int(element)) : element;
  });
  return batch;
}

bool is_vector(Domain domain) { return domain == Domain::real_vector || domain == Domain::integer_vector; }

Traits mixture_traits(Args a) {
  const std::vector<Law>& parts = a.laws(1);
  const bool whole = std::ranges::all_of(parts, [](const Law& part) {
    return domain_of(part) == Domain::integer || domain_of(part) == Domain::integer_vector;
  });
  const Domain scalar = whole ? Domain::integer : Domain::real;
  const Domain vector = whole ? Domain::integer_vector : Domain::real_vector;
  return {is_vector(domain_of(parts.front())) ? vector : scalar, std::ranges::any_of(parts, has_atoms),
          std::ranges::any_of(parts, has_density), std::ranges::all_of(parts, has_cdf)};
}

std::string mixture_malformation(Args a) {
  const std::vector<Law>& parts = a.laws(1);
  if (parts.size() > 1 && !batch_sizes(parts).empty()) {
    return "the components of Mixture are a list of distributions or one with array parameters, but not both";
  }
  for (const Law& part : parts) {
    if (part.family->log_mass) return fmt::format("{} cannot be a component of Mixture; use Dirac", part.family->name);
    if (is_vector(domain_of(part)) != is_vector(domain_of(parts.front()))) {
      return fmt::format("Mixture cannot join {} and {}, since only one gives a vector", parts.front().family->name,
                         part.family->name);
    }
  }
  return "";
}

void mixture_relations(Args a, const Require& require) {
  Builder& builder = a.builder();
  const std::vector<Law>& parts = a.laws(1);
  const auto require_equal = [&](Int first, Int second, const char* message) {
    require({first == second, 1, message, {builder.integer(first), builder.integer(second)}});
  };
  std::vector<Int> sizes = batch_sizes(parts);
  if (sizes.empty()) sizes.emplace_back(parts.size());
  for (const Int size : sizes) {
    require_equal(a.vector(0).size, size, "Mixture must have a component for each of its {} probs, but has {}");
  }
  Law first = parts.front();
  for_batched(first, [&](const Law& owner, std::size_t i) {
    const Parameter& parameter = owner.family->parameters[i];
    if (parameter.kind != Kind::integer) return;
    const std::string message =
        fmt::format("the {} of {} must be a whole number, but is {{}}", parameter.name, owner.family->name);
    builder.for_elements(Args(owner).vector(i).size, [&](Int index) {
      const Real element = Args(owner).vector(i)[index];
      require({floor(element) == element, 1, message, {element}});
    });
  });
  if (!is_vector(domain_of(first))) return;
  for (const Law& part : std::span(parts).subspan(1)) {
    require_equal(dimension_of(parts.front()), dimension_of(part),
                  "the components of Mixture must have one length, but have {} and {}");
  }
}

// The log of the sum of probs[i] exp(term(component i)), over the components that `counted` picks.
Real log_mix(Args a, bool (*counted)(const Law&), const std::function<Real(const Law&)>& term) {
  // The sum so far is scaled exp(top), where top is the largest term.
  const Var<Real> top(a.builder(), -infinity);
  const Var<Real> scaled(a.builder(), 0);
  const auto include = [&](Int i, const Law& part) {
    const Real share = a.vector(0)[i];
    const Real next = to_working(select(share > 0, term(part), -infinity));
    if (i.constant() == 0) {
      top.set(next);
      return scaled.set(at_least(share, 0));
    }
    const Bool higher = next > *top;
    const Real gap = select(higher, *top - next, next - *top);
    const Real ratio = exp(select(abs(next) == infinity, -infinity, gap));
    scaled.set(select(higher, fma(*scaled, ratio, share), fma(share, ratio, *scaled)));
    top.set(select(higher, next, *top));
  };
  const bool batched = !batch_sizes(a.laws(1)).empty();
  for_components(a.laws(1), [&](Int i, const Law& part) {
    if (batched || counted(part)) include(i, part);
  });
  return *top + log(*scaled);
}

Real mixture_log_atom(const Point& x, Args a) {
  return log_mix(a, has_atoms, [&](const Law& part) { return log_atom(part, x.outcome()); });
}

// Where an atom lies, a density is nothing beside it.
Real mixture_log_density(const Point& x, Args a) {
  const Traits traits = mixture_traits(a);
  if (!traits.density) return mixture_log_atom(x, a);
  const Real density = log_mix(a, has_density, [&](const Law& part) { return log_density(part, x.outcome()); });
  if (!traits.atoms) return density;
  const Real atom = mixture_log_atom(x, a);
  return select(atom > -infinity, atom, density);
}

Real mixture_log_tail(const Point& x, Args a, Bool upper) {
  const auto side = [&](Bool above) {
    return log_mix(a, has_cdf, [&](const Law& part) { return log_tail(part, x.outcome(), above); });
  };
  // A sum near 1 has lost the digits of its log.
  const Real direct = side(upper);
  return except(direct, direct > -0.01, [&] { return log_complement(side(!upper)); });
}

Bounds mixture_bounds(Args a) {
  const Var<Real> low(a.builder(), infinity);
  const Var<Real> high(a.builder(), -infinity);
  for_components(a.laws(1), [&](Int, const Law& part) {
    const Bounds bounds = bounds_of(part);
    low.set(at_most(*low, bounds.low));
    high.set(at_least(*high, bounds.high));
  });
  return {*low, *high};
}

template <Bool (*Test)(const Law&, const Outcome&)>
Bool of_some_component(const Point& x, Args a) {
  const Var<Bool> found(a.builder(), false);
  for_components(a.laws(1),
                 [&](Int i, const Law& part) { found.set(*found || (a.vector(0)[i] > 0 && Test(part, x.outcome()))); });
  return *found;
}

Outcome draw_mixture(Random& random, Args a) {
  Builder& builder = random.builder();
  const Int index = draw_index(random, a.vector(0).size, [&](Int i) { return a.vector(0)[i]; });
  if (!batch_sizes(a.laws(1)).empty()) return draw(component_at(a.law(1), index), random);
  const auto draw_chosen = [&](const std::function<void(const Point&)>& keep) {
    for_components(a.laws(1),
                   [&](Int i, const Law& part) { builder.when(index == i, [&] { keep(draw(part, random)); }); });
  };
  const Domain domain = mixture_traits(a).domain;
  if (domain == Domain::integer) {
    const Var<Int> result(builder, 0);
    draw_chosen([&](Int x) { result.set(x); });
    return *result;
  }
  if (domain == Domain::real) {
    const Var<Real> result(builder, 0);
    draw_chosen([&](Real x) { result.set(x); });
    return *result;
  }
  const Buffer result(builder, builder.real_type(), dimension_of(a.law(1)));
  draw_chosen([&](Vector x) { builder.for_elements(x.size, [&](Int i) { result.set(i, x[i]); }); });
  return result.vector();
}

Distribution mixture() {
  return {
      .name = "Mixture",
      .parameters = {{"probs", simplex}, {"components", several_laws}},
      .summary =
          "Draws from component `i` with probability `probs[i]`. The components are a list of distributions, or one "
          "with array parameters. Where one has an atom, as `Dirac(0)` has, the score is the atom's probability alone.",
      .relations = mixture_relations,
      .bounds = mixture_bounds,
      .supports = of_some_component<in_support>,
      .observable = of_some_component<observable>,
      .log_density = mixture_log_density,
      .log_tail = mixture_log_tail,
      .draw = draw_mixture,
      .dimension = [](Args a) { return dimension_of(a.law(1)); },
      .explicable =
          [](const Point& x, Args a) {
            Bool found = false;
            for (const Law& part : a.laws(1)) found = found || explicable(part, x.outcome());
            return found;
          },
      .traits = mixture_traits,
      .malformation = mixture_malformation,
      .log_atom = mixture_log_atom,
  };
}

// A family that always gives its last argument.
Distribution point_mass(std::string_view name, const std::vector<Parameter>& parameters, std::string_view summary) {
  const std::size_t v = parameters.size() - 1;
  return {
      .name = name,
      .parameters = parameters,
      .summary = summary,
      .bounds = [v](Args a) { return Bounds{a[v], a[v]}; },
      .supports = [v](const Point& x, Args a) { return same(x, a.point(v)); },
      .log_density =
          [v](const Point& x, Args a) {
            return select(tests::any_number(x), log_indicator(same(x, a.point(v)), a[v]), not_a_number);
          },
      .log_tail = [v](const Point& x, Args a,
                      Bool upper) { return log_indicator((a.wide(v) <= x.wide()) ^ upper, a[v]); },
      .draw = [v](Random&, Args a) { return a.point(v).outcome(); },
      .explicable = [](const Point& x, Args) { return tests::any_number(x); },
      .traits = [v](Args a) { return Traits{a.integral(v) ? Domain::integer : Domain::real, true, false, v == 0}; },
      .deterministic = true,
  };
}

Distribution weight() {
  Distribution record =
      point_mass("Weight", {{"w", nonnegative}, {"v", any_number}},
                 "Gives `v` and multiplies the weight by `w`. Observed at any other value, it gives weight 0.");
  record.log_density = [matches = record.log_density](const Point& x, Args a) { return matches(x, a) + log(a[0]); };
  record.log_tail = nullptr;
  record.log_mass = [](Args a) { return log(a[0]); };
  return record;
}

}  // namespace

void for_components(const std::vector<Law>& components, const std::function<void(Int, const Law&)>& visit) {
  Builder& builder = Args(components.front()).builder();
  const std::vector<Int> sizes = batch_sizes(components);
  if (sizes.empty()) {
    for (std::size_t i = 0; i < components.size(); ++i) visit(builder.integer(i), components[i]);
  } else {
    builder.for_elements(sizes.front(), [&](Int i) { visit(i, component_at(components.front(), i)); });
  }
}

std::vector<Distribution> mixed_distributions() {
  return {mixture(), weight(), point_mass("Dirac", {{"v", any_number}}, "Always gives `v`.")};
}

}  // namespace mote::ir
