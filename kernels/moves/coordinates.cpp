#include "kernels/moves/coordinates.hpp"

#include "ir/math/special.hpp"
#include "kernels/expand/forward.hpp"
#include "kernels/gradient/reverse.hpp"

namespace mote::kernels {
namespace {

using ir::Bool;
using ir::Int;
using ir::Machine;
using ir::Real;
using Coordinate = std::function<Real(Int)>;

// The interval that a scalar lies in, and the map from the real line onto it.
class Interval {
 public:
  explicit Interval(const ir::Bounds& bounds)
      : bounds_(bounds),
        low_(to_double(bounds.low)),
        high_(to_double(bounds.high)),
        has_low_(low_ > -ir::infinity),
        has_high_(high_ < ir::infinity) {}

  // In the working precision, and strictly inside even where the exact value would round to an end.
  [[nodiscard]] Real value(Real u) const {
    const auto between = [&] {
      const Real gap = (high_ - low_) * nearer_share(u);
      return select(u > 0, high_ - gap, low_ + gap);
    };
    Real x = to_working(by_ends(u, between, [&] { return select(has_low_, low_ + exp(u), high_ - exp(u)); }));
    if (has_low_.constant() != false) x = at_least(x, select(has_low_, just_above(bounds_.low), bounds_.low));
    if (has_high_.constant() != false) x = at_most(x, select(has_high_, just_below(bounds_.high), bounds_.high));
    return x;
  }

  [[nodiscard]] Real log_slope(Real u) const {
    const auto between = [&] { return log(high_ - low_) + log(nearer_share(u) * (1 - nearer_share(u))); };
    return by_ends(0, between, [&] { return u; });
  }

  [[nodiscard]] Real coordinate(Real x) const {
    x = to_double(x);
    return by_ends(
        x, [&] { return log(x - low_) - log(high_ - x); }, [&] { return log(select(has_low_, x - low_, high_ - x)); });
  }

 private:
  static Real nearer_share(Real u) { return sigmoid(select(u > 0, -u, u)); }

  [[nodiscard]] Real by_ends(Real none, const ir::Formula& both, const ir::Formula& one) const {
    return choose(has_low_ && has_high_, Machine::f64, both,
                  [&] { return choose(has_low_ || has_high_, Machine::f64, one, [&] { return none; }); });
  }

  ir::Bounds bounds_;
  Real low_;
  Real high_;
  Bool has_low_;
  Bool has_high_;
};

bool is_scalar(const ir::Law& law) {
  return domain_of(law) == ir::Domain::real || domain_of(law) == ir::Domain::integer;
}

// These two leave the log of the Jacobian in `log_prior`.
Decoded decode_bounded(ir::Builder& builder, const ir::Law& law, std::int64_t width, const Coordinate& u) {
  if (is_scalar(law)) {
    const Interval interval(bounds_of(law));
    const Real at = u(0);
    return {interval.value(at), interval.log_slope(at)};
  }
  const ir::Buffer x(builder, builder.real_type(), width);
  builder.for_elements(width, [&](Int k) { x.set(k, to_working(u(k))); });
  return {x.vector()};
}

Decoded decode_simplex(ir::Builder& builder, std::int64_t width, const Coordinate& u) {
  const ir::Var<Real> largest(builder.real(0, Machine::f64));
  builder.for_elements(width, [&](Int k) { largest.set(at_least(*largest, held_constant(u(k)))); });
  const Real shift = *largest;
  const ir::Var<Real> total(exp(-shift));
  const ir::Var<Real> sum(builder.real(0, Machine::f64));
  builder.for_elements(width, [&](Int k) {
    total.set(*total + exp(u(k) - shift));
    sum.set(*sum + u(k));
  });
  const Real log_total = shift + log(*total);
  const ir::Buffer x(builder, builder.real_type(), width + 1);
  const auto share = [&](Real at) {
    const Real value = to_working(exp(at - log_total));
    return at_least(value, format_of(value).smallest);
  };
  builder.for_elements(width, [&](Int k) { x.set(k, share(u(k))); });
  x.set(width, share(0));
  return {x.vector(), *sum - (width + 1) * log_total};
}

ir::Outcome draw_from_seed(Particle& particle, const ir::SiteCall& call, Real seed) {
  ir::Builder& builder = particle.builder;
  ir::Random random(bits_of(seed), builder.integer(0), builder.integer(0));
  const ir::Outcome outcome = sample(particle, call, call.law, random);
  if (const auto* real = std::get_if<Real>(&outcome)) return held_constant(*real);
  const auto& vector = std::get<ir::Vector>(outcome);
  const ir::Buffer held(builder, builder.real_type(), vector.size);
  builder.for_elements(vector.size, [&](Int k) { held.set(k, held_constant(vector[k])); });
  return held.vector();
}

}  // namespace

Cursor::Cursor(Particle& particle, const Latents& latents)
    : particle_(particle),
      latents_(latents),
      smooth_(particle.builder, 0),
      rowwise_(particle.builder, latents.smooth),
      fixed_(particle.builder, latents.smooth + latents.rowwise) {}

Int Cursor::advance(const ir::SiteCall& call) {
  const Latent& latent = latents_.of(call.id);
  if (latent.segment != Segment::optional) {
    const ir::Var<Int>& next = *std::array{&smooth_, &rowwise_, &fixed_}[static_cast<int>(latent.segment)];
    const Int first = *next;
    next.set(first + latent.width);
    return first;
  }
  Place place{call.id, call.indices};
  if (!is_scalar(call.law)) {
    // The room of a vector ends with its last element.
    place.indices.push_back(dimension_of(call.law) - 1);
    particle_.slot_of(place);
    place.indices.back() = particle_.builder.integer(0);
  }
  return (latents_.size() - latents_.optional + latent.offset) + particle_.slot_of(place);
}

Decoded decode(Particle& particle, const ir::SiteCall& call, const Latent& latent, ir::Value coordinates, Int first) {
  ir::Builder& builder = particle.builder;
  const Coordinate u = [&](Int k) { return Real(get(coordinates, Machine::f64, first + k)); };
  if (latent.coding == Coding::computed) {
    ir::Random unused({builder.integer(0), builder.integer(0)});
    return {draw(call.law, unused), 0, to_double(log_mass(call.law))};
  }
  if (latent.coding == Coding::seed) return {draw_from_seed(particle, call, u(0))};

  Decoded decoded;
  if (latent.coding == Coding::whole) decoded = {to_int(u(0))};
  if (latent.coding == Coding::bounded) decoded = decode_bounded(builder, call.law, latent.width, u);
  if (latent.coding == Coding::simplex) decoded = decode_simplex(builder, latent.width, u);
  decoded.log_prior = decoded.log_prior + to_double(log_density(call.law, decoded.outcome));
  particle.weigh(builder.real(select(is_finite(decoded.log_prior), Real(0), Real(-ir::infinity))),
                 {call.id, call.indices});
  if (call.law.family->improper) {
    const Real distance = abs(u(0));
    const Real start = fma(softplus(-distance), -2, -distance);
    decoded.log_likelihood = decoded.log_prior - start;
    decoded.log_prior = start;
  }
  return decoded;
}

Real step_whole(Real value, Real step, const ir::Bounds& bounds) {
  const Real moved = value + copysign(floor(abs(step)) + 1, step);
  const Real low = ceil(to_double(bounds.low));
  const Real count = floor(to_double(bounds.high)) - low + 1;
  const Bool wraps = count < 0x1p24 && value >= low && value < low + count;
  return select(wraps, moved - count * floor((moved - low) / count), moved);
}

void draw_coordinates(Particle& particle, const ir::SiteCall& call, const Latent& latent, ir::Random& random,
                      const ir::Buffer& coordinates, Int first) {
  if (latent.coding == Coding::seed) return coordinates.set(first, random.uniform(Machine::f64));
  if (call.law.family->improper) return coordinates.set(first, logit(random.uniform(Machine::f64)));
  const ir::Outcome outcome = sample(particle, call, call.law, random);
  if (const auto* whole = std::get_if<Int>(&outcome)) return coordinates.set(first, to_real(*whole, Machine::f64));
  if (const auto* real = std::get_if<Real>(&outcome)) {
    const bool mapped = latent.coding == Coding::bounded;
    return coordinates.set(first, mapped ? Interval(bounds_of(call.law)).coordinate(*real) : to_double(*real));
  }
  const auto& x = std::get<ir::Vector>(outcome);
  particle.builder.for_elements(latent.width, [&](Int k) {
    const Real element = to_double(x[k]);
    coordinates.set(first + k,
                    latent.coding == Coding::simplex ? log(element) - log(to_double(x[latent.width])) : element);
  });
}

}  // namespace mote::kernels
