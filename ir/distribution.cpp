#include "ir/distribution.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/distributions/formulas.hpp"
#include "ir/distributions/mixed.hpp"

namespace mote::ir {
namespace {

Traits traits_of(const Law& law) {
  const Distribution& family = *law.family;
  if (family.traits) return family.traits(Args(law));
  const bool discrete = family.domain == Domain::integer || family.domain == Domain::integer_vector;
  return {family.domain, discrete, !discrete, static_cast<bool>(family.log_tail)};
}

// Such a family leaves its range, and outcomes of the wrong type, to the functions here.
bool is_plain(const Distribution& family) { return !family.explicable; }

Point point_of(const Law& law, const Outcome& x) {
  Builder& builder = Args(law).builder();
  if (const auto* real = std::get_if<Real>(&x)) return {real->emitted() ? *real : builder.real(*real)};
  if (const auto* whole = std::get_if<Int>(&x)) return {builder.integer(*whole)};
  return {x};
}

Bool is_whole(const Point& x) {
  return x.integral() ? Bool(true) : floor(x.real()) == x.real() && abs(x.real()) < 0x1p63;
}

Bool in_range(const Distribution& family, const Point& x) {
  const auto [low, high, open] = family.range;
  if (family.domain == Domain::integer) {
    const Int k = x.integer();
    return is_whole(x) && (low == -infinity ? Bool(true) : k >= static_cast<std::int64_t>(low)) &&
           (high == infinity ? Bool(true) : k <= static_cast<std::int64_t>(high));
  }
  return (open || low == -infinity ? x.real() > low : x.real() >= low) &&
         (open || high == infinity ? x.real() < high : x.real() <= high);
}

// `x` where `usable` holds, and else some point of the range at which every formula is defined.
Point or_stand_in(const Distribution& family, const Point& x, Bool usable) {
  if (family.domain == Domain::integer) return {select(usable, x.integer(), 0)};
  return {select(usable, x.real(), 0.5)};
}

Bounds exact_bounds(const Law& law) {
  const Distribution& family = *law.family;
  return family.bounds ? family.bounds(Args(law)) : Bounds{family.range.low, family.range.high};
}

Real unless_nan(const Point& x, Real value) { return x.integral() ? value : select(is_nan(x.real()), x.real(), value); }

void require_of_vector(const Vector& vector, const Parameter& parameter, Requirement requirement,
                       const std::string& subject, const Require& require) {
  Builder& builder = vector.handle.builder();
  const bool matrix = parameter.is_matrix();
  require({builder.integer(vector.size) > 0, requirement.parameter, subject + " have at least one element", {}});
  requirement.message += matrix ? "" : ", but element {} is {}";
  builder.for_elements(vector.size, [&](Int i) {
    const Real element = matrix ? vector(i, i) : vector[i];
    requirement.holds = parameter.constraint->holds({element});
    if (!matrix) requirement.values = {i, element};
    require(requirement);
  });
  if (parameter.constraint->sums_to_one) {
    const Real total = sum_over(builder, vector.size, [&](Int i) { return vector[i]; });
    require({sums_to_one(total), requirement.parameter, subject + " sum to 1, but sum to {}", {to_working(total)}});
  }
}

// Passes on the requirements of the laws that argument `i` holds, as faults of that argument.
void require_of_parts(const Law& law, std::size_t i, void (*collect)(const Law&, const Require&),
                      const Require& require) {
  const auto visit = [&](const Law& part) {
    collect(part, [&](Requirement requirement) {
      requirement.parameter = i;
      require(requirement);
    });
  };
  const Parameter::Kind kind = law.family->parameters[i].kind;
  if (kind == Parameter::Kind::law) visit(Args(law).law(i));
  if (kind == Parameter::Kind::components) {
    for_components(Args(law).laws(i), [&](Int, const Law& part) { visit(part); });
  }
}

// Gives `require` emitted conditions only, and spares it those that are known to hold.
Require filtered(const Law& law, const Require& require) {
  return [&builder = Args(law).builder(), &require](Requirement requirement) {
    if (requirement.holds.constant() == true) return;
    requirement.holds = builder.boolean(requirement.holds);
    require(requirement);
  };
}

}  // namespace

std::span<const Distribution* const> distributions() {
  static const auto records = [] {
    std::vector<Distribution> all;
    for (const auto section : {real_line_distributions, positive_distributions, bounded_distributions,
                               count_distributions, choice_distributions, vector_distributions, matrix_distributions,
                               affine_distributions, restricted_distributions, mixed_distributions}) {
      std::ranges::move(section(), std::back_inserter(all));
    }
    return all;
  }();
  static const auto table = [] {
    std::vector<const Distribution*> pointers(records.size());
    std::ranges::transform(records, pointers.begin(), [](const Distribution& record) { return &record; });
    return pointers;
  }();
  return table;
}

const Distribution* find_distribution(std::string_view name) {
  const auto found = std::ranges::find(distributions(), name, &Distribution::name);
  return found == distributions().end() ? nullptr : *found;
}

Domain domain_of(const Law& law) { return traits_of(law).domain; }
Int dimension_of(const Law& law) { return law.family->dimension(Args(law)); }
bool has_atoms(const Law& law) { return traits_of(law).atoms; }
bool has_density(const Law& law) { return traits_of(law).density; }
bool is_deterministic(const Law& law) { return law.family->deterministic; }
bool has_cdf(const Law& law) { return traits_of(law).cdf; }

std::string malformation(const Law& law) {
  for (const Argument& argument : law.arguments) {
    const auto* parts = std::get_if<std::vector<Law>>(&argument);
    if (parts == nullptr) continue;
    if (parts->empty()) return fmt::format("{} needs at least one distribution", law.family->name);
    for (const Law& part : *parts) {
      if (part.family->improper) {
        return fmt::format("{} is improper, so it cannot be part of {}", part.family->name, law.family->name);
      }
      if (part.family->elements) {
        return fmt::format("{} gives a matrix, so it cannot be part of {}", part.family->name, law.family->name);
      }
      if (std::string reason = malformation(part); !reason.empty()) return reason;
    }
  }
  return law.family->malformation ? law.family->malformation(Args(law)) : "";
}

void requirements(const Law& law, const Require& require) {
  const Distribution& family = *law.family;
  const Require pass_on = filtered(law, require);
  for (std::size_t i = 0; i < family.parameters.size(); ++i) {
    const Parameter& parameter = family.parameters[i];
    require_of_parts(law, i, requirements, require);
    if (parameter.constraint->holds == nullptr) continue;
    const std::string subject = fmt::format("the {} of {} must", parameter.name, family.name);
    const std::string message = fmt::format("{} {}", subject, parameter.constraint->wording);
    if (const auto* vector = std::get_if<Vector>(&law.arguments[i])) {
      require_of_vector(*vector, parameter, {true, i, message, {}}, subject, pass_on);
    } else {
      const Point x = Args(law).point(i);
      pass_on({parameter.constraint->holds(x), i, message + ", but is {}", {x.value()}});
    }
  }
  if (family.relations) family.relations(Args(law), pass_on);
}

void draw_limits(const Law& law, const Require& require) {
  const Distribution& family = *law.family;
  for (std::size_t i = 0; i < family.parameters.size(); ++i) require_of_parts(law, i, draw_limits, require);
  if (!family.draw_limit) return;
  const DrawLimit& limit = *family.draw_limit;
  const Point x = Args(law).point(limit.parameter);
  const bool lower = limit.least > 0;
  const double end = lower ? limit.least : std::min(limit.most, x.real().single() ? limit.most_in_float : infinity);
  const std::string message =
      fmt::format("to draw counts that can be held exactly, the {} of {} must be at {} {}, but is {{}}",
                  family.parameters[limit.parameter].name, family.name, lower ? "least" : "most", end);
  filtered(law, require)({lower ? x.wide() >= end : x.wide() <= end, limit.parameter, message, {x.value()}});
}

Bounds bounds_of(const Law& law) {
  Builder& builder = Args(law).builder();
  const Bounds bounds = exact_bounds(law);
  return {builder.real(bounds.low), builder.real(bounds.high)};
}

Bool in_support(const Law& law, const Outcome& x) {
  const Distribution& family = *law.family;
  const Args args(law);
  const Point point = point_of(law, x);
  if (!is_plain(family)) return args.builder().boolean(family.supports(point, args));
  if (family.domain == Domain::integer) {
    return args.builder().boolean(in_range(family, point) && family.supports(point, args));
  }
  const Bounds bounds = exact_bounds(law);
  return point.real() > bounds.low && point.real() < bounds.high;
}

Bool observable(const Law& law, const Outcome& x) {
  const Distribution& family = *law.family;
  const Args args(law);
  const Point point = point_of(law, x);
  if (family.observable) return args.builder().boolean(family.observable(point, args));
  if (!is_plain(family) || family.domain == Domain::integer) return in_support(law, x);
  const Bounds bounds = exact_bounds(law);
  return in_range(family, point) &&
         (family.bounds ? point.real() >= bounds.low && point.real() <= bounds.high : Bool(true));
}

Bool explicable(const Law& law, const Outcome& x) {
  const Distribution& family = *law.family;
  const Point point = point_of(law, x);
  return point.value().builder().boolean(is_plain(family) ? in_range(family, point)
                                                          : family.explicable(point, Args(law)));
}

Real log_density(const Law& law, const Outcome& x) {
  const Distribution& family = *law.family;
  const Args args(law);
  const Point point = point_of(law, x);
  const bool unbounded = family.domain == Domain::real && family.range.low == -infinity && !family.bounds;
  if (!is_plain(family) || unbounded) return args.builder().real(family.log_density(point, args));
  // The range is a term of its own, which is shared when the outcome is data. It keeps a NaN.
  const Bool inside = in_range(family, point);
  const Real value = args.builder().real(family.log_density(or_stand_in(family, point, inside), args));
  return inside.constant() == true
             ? value
             : value + select(inside, like(value, 0),
                              point.integral() ? -infinity : at_most(to_working(point.real()), -infinity));
}

Real log_tail(const Law& law, const Outcome& x, Bool upper) {
  const Distribution& family = *law.family;
  const Args args(law);
  Builder& builder = args.builder();
  const Point point = point_of(law, x);
  const auto certain = [&](Bool below) { return log_indicator(!(below ^ upper), builder.real(0)); };
  if (!point.integral() && (point.real().constant() == -infinity || point.real().constant() == infinity)) {
    return certain(point.real() < 0);
  }
  if (!is_plain(family)) return unless_nan(point, builder.real(family.log_tail(point, args, upper)));
  const Bounds bounds = exact_bounds(law);
  const bool discrete = family.domain == Domain::integer;
  const Bool below = discrete ? point.wide() < bounds.low : point.real() <= bounds.low;
  const Bool between = !below && (discrete ? point.wide() : point.real()) < bounds.high;
  const Real value = builder.real(family.log_tail(or_stand_in(family, point, between), args, upper));
  return unless_nan(point, select(between, value, certain(below)));
}

Real log_cdf(const Law& law, const Outcome& x) { return log_tail(law, x, false); }
Real log_ccdf(const Law& law, const Outcome& x) { return log_tail(law, x, true); }

Real log_atom(const Law& law, const Outcome& x) {
  if (!has_atoms(law)) return Args(law).builder().real(-infinity);
  if (!has_density(law)) return log_density(law, x);
  return Args(law).builder().real(law.family->log_atom(point_of(law, x), Args(law)));
}

Outcome draw(const Law& law, Random& random) {
  const Outcome x = law.family->draw(random, Args(law));
  const auto* real = std::get_if<Real>(&x);
  return real != nullptr ? random.builder().real(*real) : x;
}

Real log_mass(const Law& law) {
  return law.family->log_mass ? law.family->log_mass(Args(law)) : Args(law).builder().real(0);
}

}  // namespace mote::ir
