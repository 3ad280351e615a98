#include "kernels/expand/forward.hpp"

#include <llvm/IR/BasicBlock.h>

#include <algorithm>

#include "ir/predictions.hpp"

namespace mote::kernels {
namespace {

using ir::Bool;
using ir::Int;
using ir::Machine;
using ir::Real;

// The log density with which `sample` gives the outcome.
Real log_proposal(const ir::Law& law, const ir::Outcome& outcome) {
  return to_double(log_density(law, outcome)) - to_double(log_mass(law));
}

class Guide : public Expander {
 public:
  Guide(Particle& particle, ir::Random& random, Proposals& proposals)
      : Expander(particle, *particle.plan.program().guide), random_(random), proposals_(proposals) {
    proposals.waiting.emplace(builder, 0);
    for (const analysis::Event& event : plan.flow().events) {
      const int family = event.draws() && event.site->position.in_guide ? plan.family_of(event.id) : -1;
      if (family < 0 || proposals.families.contains(family)) continue;
      proposals.families.emplace(family,
                                 Proposals::Slots{slots_of(family, Machine::f64), slots_of(family, Machine::f64),
                                                  slots_of(family, Machine::i1)});
    }
  }

 private:
  ir::Outcome draw(const ir::SiteCall& call) override {
    if (call.proposal)
      throw Error(site_of(call).position.span, "a guide is itself a proposal, so its draws take no `via`");
    ir::Outcome outcome = sample(particle, call, call.law, random_);
    const Real density = builder.real(log_proposal(call.law, outcome), Machine::f64);
    const Proposals::Slots& slots = proposals_.families.at(plan.family_of(call.id));
    for_each_scalar(call, [&](const Place& place, Int k) {
      const Int slot = particle.slot_of(place);
      slots.values.set(slot, builder.real(scalar_of(outcome, k), Machine::f64));
      slots.log_densities.set(slot, select(k == 0, density, Real(0)));
      slots.waiting.set(slot, builder.boolean(true));
      proposals_.waiting->set(**proposals_.waiting + 1);
    });
    return outcome;
  }

  ir::Random& random_;
  Proposals& proposals_;
};

// Whether every particle that lives writes all of the family's columns.
bool always_filled(const Plan& plan, const Family& family) {
  const analysis::Event& event = *plan.event_of(family.sites[0]);
  return family.sites.size() == 1 && event.site->result && plan.flow().constant(event.predicate) == 1;
}

}  // namespace

ir::Outcome sample(Particle& particle, const ir::SiteCall& call, const ir::Law& law, ir::Random& random) {
  draw_limits(law, [&](const ir::Requirement& limit) {
    particle.require(limit.holds, {call.id, call.indices}, limit.message, limit.values);
  });
  return draw(law, random);
}

Proposals run_guide(Particle& particle, ir::Random& random) {
  Proposals proposals;
  if (particle.plan.program().guide != nullptr) Guide(particle, random, proposals).run();
  return proposals;
}

Forward::Forward(Particle& particle, ir::Random& random, const Proposals& proposals, const Columns& columns)
    : Expander(particle, *particle.plan.program().model), random_(random), proposals_(proposals), columns_(columns) {
  for (const Family& family : plan.families()) {
    if (!columns.values.emitted() || !family.records || always_filled(plan, family)) continue;
    const auto clear = [&](Int i) {
      store(columns_.values, (family.first_column + i) * columns_.stride + columns_.place,
            builder.real(ir::not_a_number, Machine::f64));
    };
    family.columns() == 1 ? clear(0) : builder.for_range(0, family.columns(), clear);
  }
}

ir::Outcome Forward::draw_unguided(const ir::SiteCall& call) {
  ir::Outcome outcome = sample(particle, call, call.proposal.value_or(call.law), random_);
  particle.weigh(call.proposal ? to_double(log_density(call.law, outcome)) - log_proposal(*call.proposal, outcome)
                               : log_mass(call.law),
                 {call.id, call.indices});
  return outcome;
}

ir::Outcome Forward::draw(const ir::SiteCall& call) {
  const auto guided = proposals_.families.find(plan.family_of(call.id));
  if (guided == proposals_.families.end() || !proposals_.waiting) return draw_unguided(call);
  const Proposals::Slots& slots = guided->second;

  const ir::Var<Bool> some(builder, false);
  const ir::Var<Bool> all(builder, true);
  const ir::Var<Real> log_guide(builder.real(0, Machine::f64));
  for_each_scalar(call, [&](const Place& place, Int) {
    const Int slot = particle.slot_of(place);
    const Bool waiting(slots.waiting.get(slot));
    some.set(*some || waiting);
    all.set(*all && waiting);
    log_guide.set(*log_guide + Real(slots.log_densities.get(slot)));
    slots.waiting.set(slot, builder.boolean(false));
    proposals_.waiting->set(**proposals_.waiting - to_int(waiting));
  });
  particle.require(*all || !*some, {call.id, call.indices}, "the guide draws only part of the vector `{address}`");

  builder.when(!*some, [&] {
    const ir::Outcome own = draw_unguided(call);
    for_each_scalar(call, [&](const Place& place, Int k) {
      slots.values.set(particle.slot_of(place), builder.real(scalar_of(own, k), Machine::f64));
    });
  });
  ir::Outcome outcome =
      gather_outcome(call, [&](const Place& place) { return Real(slots.values.get(particle.slot_of(place))); });
  builder.when(
      *some, [&] { particle.weigh(to_double(log_density(call.law, outcome)) - *log_guide, {call.id, call.indices}); });
  return outcome;
}

void Forward::require_proposals_taken() {
  if (!proposals_.waiting) return;
  if (!particle.replays()) return particle.require(**proposals_.waiting == 0, {}, {});
  for (const auto& [number, slots] : proposals_.families) {
    const Family& family = plan.families()[number];
    const int site =
        *std::ranges::find_if(family.sites, [&](int one) { return plan.program().sites[one].position.in_guide; });
    builder.for_range(0, family.box.size(), [&, &waiting = slots.waiting](Int slot) {
      particle.require(!Bool(waiting.get(slot)), {site, family.box.indices_at(slot)},
                       "the guide draws `{address}`, but the model does not");
    });
  }
}

Int Forward::column_of(const Family& family, Int slot) {
  return family.column_table >= 0 ? Int(get(particle.table(family.column_table), Machine::i64, slot)) : slot;
}

Forward::Destination Forward::destination(const Place& place, Int slot) {
  const Family& family = plan.families()[plan.family_of(place.site)];
  return {columns_.values, (family.first_column + column_of(family, slot)) * columns_.stride + columns_.place};
}

// The replica has a stream of its own: a kernel that reads its draws from elsewhere would else reuse their bits.
void Forward::predict(const ir::SiteCall& call) {
  const auto* record = llvm::cast<llvm::Instruction>(plan.flow()[plan.event_of(call.id)->node].value);
  const ir::SiteCall seen =
      decode_site(plan.program(), record->getPrevNode(), [&](llvm::Value* value) { return translate(value); });
  keep({call.id, call.indices}, builder.real(log_density(seen.law, seen.outcome), Machine::f64));
  const std::int64_t size = replica_size(seen);
  if (size == 0) return;

  const Int key = random_.bits();
  ir::Random random(key, random_.bits(), builder.integer(0));
  const ir::Var<Bool> drawable(builder, true);
  draw_limits(seen.law, [&](const ir::Requirement& limit) { drawable.set(*drawable && limit.holds); });
  builder.masked(*drawable, [&] {
    const ir::Outcome replica = ir::draw(seen.law, random);
    for (int k = 0; k < size; ++k) {
      Place place{call.id + 1 + k, call.indices};
      if (std::holds_alternative<ir::Vector>(replica)) place.indices.push_back(builder.integer(k));
      keep(place, builder.real(scalar_of(replica, k), Machine::f64));
    }
  });
}

void Forward::record(const ir::SiteCall& call) {
  const ir::Prediction prediction = prediction_of(site_of(call));
  if (prediction == ir::Prediction::log_likelihood) predict(call);
  if (prediction != ir::Prediction::none) return;
  const Place place{call.id, call.indices};
  Real value(call.value);
  if (call.value.type() == Machine::i1 || call.value.type() == Machine::i64) {
    value = to_real(call.value.type() == Machine::i1 ? to_int(Bool(call.value)) : Int(call.value), Machine::f64);
  } else if (plan.program().language != ast::Language::stan &&
             plan.intervals().visits(*plan.event_of(call.id)).value.maybe_nan) {
    particle.require(!is_nan(value), place, "the reported value `{address}` is nan");
  }
  keep(place, value);
}

void Forward::keep(const Place& place, Real value) {
  const Family& family = plan.families()[plan.family_of(place.site)];
  const Int slot = particle.slot_of(place);
  if (family.columns() == 0) return;
  const auto [values, index] = destination(place, slot);
  if (plan.may_repeat(place.site) && !always_filled(plan, family)) {
    const Real earlier(load(values, Machine::f64, index));
    particle.require(is_nan(earlier) || earlier == value, place,
                     "`{address}` is reported twice, as {} and as {}; give one another name", {earlier, value});
  }
  store(values, index, to_double(value));
}

}  // namespace mote::kernels
