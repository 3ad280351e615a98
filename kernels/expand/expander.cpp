#include "kernels/expand/expander.hpp"

#include <fmt/format.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <ranges>

#include "ir/lowering/constants.hpp"

namespace mote::kernels {
namespace {

using ir::Bool;
using ir::Int;
using ir::Machine;
using ir::Operation;
using ir::Real;
using ir::Value;

llvm::Value* operand(const llvm::Value* value, unsigned i) { return llvm::cast<llvm::User>(value)->getOperand(i); }

bool is_conjunction(const llvm::Value* value) {
  const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(value);
  return binary != nullptr && binary->getOpcode() == llvm::Instruction::And;
}

bool is_vector(const ir::Law& law) {
  return domain_of(law) == ir::Domain::real_vector || domain_of(law) == ir::Domain::integer_vector;
}

bool has_loop(const ir::Region& region) {
  return std::ranges::any_of(region, [&](const ir::Node& node) {
    const auto* branch = std::get_if<ir::Branch>(&node);
    return branch != nullptr ? has_loop(branch->then) : std::holds_alternative<ir::Loop>(node);
  });
}

using Contents = std::unordered_set<const llvm::Value*>;

void collect(const ir::Region& region, Contents& contents);

void collect(const llvm::Instruction* instruction, Contents& contents) { contents.insert(instruction); }

void collect(const ir::Branch& branch, Contents& contents) {
  for (const ir::Branch::Merged& merged : branch.merged) contents.insert(merged.phi);
  collect(branch.then, contents);
  collect(branch.otherwise, contents);
}

void collect(const ir::Loop& loop, Contents& contents) {
  for (const ir::Loop::Carried& carried : loop.carried) contents.insert(carried.phi);
  collect(loop.test, contents);
  collect(loop.body, contents);
}

void collect(const ir::Region& region, Contents& contents) {
  for (const ir::Node& node : region) std::visit([&](const auto& part) { collect(part, contents); }, node);
}

}  // namespace

Expander::Expander(Particle& particle, llvm::Function& source)
    : Rewriter(particle.builder, source), particle(particle), plan(particle.plan) {
  const bool in_guide = &source == plan.program().guide;
  for (const analysis::Event& event : plan.flow().events) {
    if (!event.has_law() || event.site->position.in_guide != in_guide || !plan.may_repeat(event.id)) continue;
    const int family = plan.family_of(event.id);
    if (!used_.contains(family)) used_.emplace(family, slots_of(family, Machine::i1));
  }
}

ir::Buffer Expander::slots_of(int family, Machine element) const {
  const Family& kept = plan.families()[family];
  if (kept.box.size() > max_family_slots) {
    throw Error(
        plan.program().sites[kept.sites[0]].position.span,
        fmt::format("each particle would keep track of more than {} addresses like this one", max_family_slots));
  }
  return {builder, element, std::max<std::int64_t>(kept.box.size(), 1), true};
}

bool Expander::can_fail(int check) const {
  const ir::Site& site = plan.program().sites[check];
  const analysis::Event& event = *plan.event_of(check);
  const analysis::Visits& visits = plan.intervals().visits(event);
  if (site.hazard == ir::Hazard::unassigned_variable || !visits.reached || !visits.value.can_be_false()) return false;
  // Under a random condition, data that cannot be explained only rules that condition out.
  if (site.hazard == ir::Hazard::inexplicable_data) return plan.provenance().shared(event.predicate);
  const bool counted = site.hazard == ir::Hazard::iteration_limit &&
                       plan.program().constructs[site.position.construct].kind == ir::Construct::Kind::for_loop;
  return !counted || !plan.provenance().shared(event.value);
}

bool Expander::is_root(const llvm::Instruction& instruction) const {
  const Operation operation = ir::operation_of(&instruction);
  if (operation == Operation::check) return can_fail(ir::id_of(&instruction));
  if (operation == Operation::record) return keeps_records();
  return is_site(operation) && operation != Operation::support && operation != Operation::probe;
}

Expander::Operands Expander::operands_used(const llvm::Instruction& instruction) const {
  const Operation operation = ir::operation_of(&instruction);
  if (operation == Operation::def) return {instruction.getOperand(2)};
  if (operation == Operation::table) return {};
  if (operation == Operation::check && !particle.replays()) {
    const ir::SiteCall call = decode_site(plan.program(), &instruction);
    return {call.predicate.ir(), call.value.ir()};
  }
  return Rewriter::operands_used(instruction);
}

void Expander::rewrite(llvm::Instruction& instruction) {
  const Operation operation = ir::operation_of(&instruction);
  if (is_site(operation)) return expand_site(instruction, operation);
  if (operation == Operation::def) return bind(&instruction, translate(instruction.getOperand(2)));
  if (operation == Operation::test) return bind(&instruction, translate(instruction.getOperand(1)));
  // A part that is assumed to hold drops out, which shows the bounds of a nested loop.
  if (is_conjunction(&instruction) && instruction.getType()->isIntegerTy(1))
    return bind(&instruction, Bool(translate(instruction.getOperand(0))) && Bool(translate(instruction.getOperand(1))));
  if (operation == Operation::table) return bind(&instruction, particle.table(ir::id_of(&instruction)));
  if (operation == Operation::get) {
    const ir::Table* table = particle.table_of(translate(instruction.getOperand(0)));
    const std::int64_t index = Int(translate(instruction.getOperand(1))).constant().value_or(-1);
    if (table != nullptr && index >= 0 && static_cast<std::size_t>(index) < table->size()) {
      return bind(&instruction, table_element(builder, *table, index, ir::machine_of(instruction.getType())));
    }
  }
  Rewriter::rewrite(instruction);
}

void Expander::assuming(llvm::Value* predicate, const ir::Builder::Body& body) {
  std::vector<std::pair<llvm::Value*, Value>> saved;
  const auto assume = [&](const auto& self, llvm::Value* part) -> Bool {
    const Bool before(translate(part));
    const bool shared = plan.provenance().shared(part);
    if (before.constant() || (!shared && !is_conjunction(part))) return before;
    Bool after = builder.boolean(true);
    if (is_conjunction(part)) {
      const std::size_t changes = saved.size();
      const std::array sides{self(self, operand(part, 0)), self(self, operand(part, 1))};
      if (!shared && saved.size() == changes) return before;
      if (!shared) after = sides[0] && sides[1];
    }
    saved.emplace_back(part, before);
    bind(part, after);
    return after;
  };
  assume(assume, predicate);
  body();
  for (const auto& [part, before] : saved | std::views::reverse) bind(part, before);
}

void Expander::rewrite(const ir::Branch& guard) {
  llvm::Value* predicate = operand(guard.condition, 0);
  // Even a shared predicate goes through `any`: an idle lane may have overwritten an array that it is read from.
  const Bool on(translate(predicate));
  const bool shared = plan.provenance().shared(predicate);
  if (loops_ == 0 && !shared && has_loop(guard.then)) particle.defer(on);
  copy_branch(guard, builder.any(shared ? on : on && particle.live()),
              [&](const ir::Region& arm) { assuming(predicate, [&] { rewrite(arm); }); });
}

void Expander::rewrite(const ir::Loop& loop) {
  const bool predicated = ir::operation_of(loop.condition) == Operation::any;
  llvm::Value* predicate = predicated ? operand(loop.condition, 0) : loop.condition;
  const double repeats = repeats_;
  const auto test = [&] {
    repeats_ = ir::infinity;
    for (const ir::Loop::Carried& carried : loop.carried) {
      if (needed(carried.phi) && (carried.counter || plan.provenance().shared(carried.phi)))
        particle.note_shared(translate(carried.phi));
    }
    rewrite(loop.test);
    const Bool again(translate(predicate));
    // A fault can leave a shared bound at any value, so only a fixed one is safe without live lanes.
    const bool fixed = has_fixed_bounds(loop, again);
    if (fixed) bounded_.insert(operand(again.ir(), 0));
    if (fixed) repeats_ = repeats * most_iterations(loop, again);
    return fixed || !predicated ? again : builder.any(again && particle.live());
  };
  const auto body = [&] {
    count_iteration();
    if (!predicated) return rewrite(loop.body);
    start_iteration(loop);
    assuming(predicate, [&] { rewrite(loop.body); });
  };
  const bool optional = loops_ == 0 && particle.weighs.emitted() && only_weighs(loop);
  ++loops_;
  builder.branch(optional ? particle.weighs : true, [&] { particle.repeat([&] { copy_loop(loop, test, body); }); });
  --loops_;
  repeats_ = repeats;
}

bool Expander::only_weighs(const ir::Loop& loop) const {
  Contents inside;
  collect(loop, inside);
  return std::ranges::none_of(inside, [&](const llvm::Value* value) {
    const Operation operation = ir::operation_of(value);
    const auto outlives = [&](const llvm::Value* user) { return needed(user) && !inside.contains(user); };
    return operation == Operation::draw || operation == Operation::record || llvm::any_of(value->users(), outlives);
  });
}

// It counts from a constant, up to a constant or to the counter of another such loop.
bool Expander::has_fixed_bounds(const ir::Loop& loop, Bool test) const {
  const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(test.ir());
  if (compare == nullptr) return false;
  if (!llvm::isa<llvm::Constant>(compare->getOperand(1)) && !bounded_.contains(compare->getOperand(1))) return false;
  return std::ranges::any_of(loop.carried, [&](const ir::Loop::Carried& carried) {
    return carried.counter && translate(carried.phi).ir() == compare->getOperand(0) &&
           Int(translate(carried.initial)).constant();
  });
}

double Expander::most_iterations(const ir::Loop& loop, Bool test) const {
  const auto* compare = llvm::cast<llvm::ICmpInst>(test.ir());
  const auto* end = llvm::dyn_cast<llvm::ConstantInt>(compare->getOperand(1));
  if (end == nullptr || compare->getPredicate() != llvm::ICmpInst::ICMP_SLT) return ir::infinity;
  const auto counter = std::ranges::find(loop.carried, compare->getOperand(0),
                                         [&](const ir::Loop::Carried& carried) { return translate(carried.phi).ir(); });
  const std::int64_t first = Int(translate(counter->initial)).constant().value_or(INT64_MIN);
  return std::max(static_cast<double>(end->getSExtValue()) - static_cast<double>(first), 1.0);
}

void Expander::for_each_scalar(const ir::SiteCall& call, const std::function<void(const Place&, Int)>& body) {
  if (!is_vector(call.law)) return body({call.id, call.indices}, 0);
  builder.for_range(0, dimension_of(call.law), [&](Int k) {
    Place place{call.id, call.indices};
    place.indices.push_back(k);
    body(place, k);
  });
}

ir::Outcome Expander::gather_outcome(const ir::SiteCall& call, const std::function<Real(const Place&)>& scalar) {
  if (!is_vector(call.law)) {
    const Real value = scalar({call.id, call.indices});
    return domain_of(call.law) == ir::Domain::integer ? value : to_working(value);
  }
  const ir::Buffer values(builder, builder.real_type(), dimension_of(call.law));
  for_each_scalar(call, [&](const Place& place, Int k) { values.set(k, to_working(scalar(place))); });
  return values.vector();
}

Real Expander::scalar_of(const ir::Outcome& outcome, Int position) {
  if (const auto* vector = std::get_if<ir::Vector>(&outcome)) return to_double((*vector)[position]);
  if (const auto* integer = std::get_if<Int>(&outcome)) return to_real(*integer, Machine::f64);
  return to_double(std::get<Real>(outcome));
}

void Expander::require_unused(const ir::SiteCall& call) {
  const auto used = used_.find(plan.family_of(call.id));
  if (used == used_.end()) return;
  for_each_scalar(call, [&](const Place& place, Int) {
    const Int slot = particle.slot_of(place);
    particle.require(!Bool(used->second.get(slot)), place, "the address `{address}` is used twice in one run");
    used->second.set(slot, builder.boolean(true));
  });
}

void Expander::weigh(const ir::SiteCall& call, Real log_factor) {
  particle.weigh(log_factor, {call.id, call.indices}, repeats_);
}

void Expander::expand_site(llvm::Instruction& instruction, Operation operation) {
  const ir::SiteCall call =
      decode_site(plan.program(), &instruction, [&](llvm::Value* value) { return translate(value); });
  const Machine type = ir::machine_of(instruction.getType());
  if (operation == Operation::draw) bind(&instruction, builder.zero(type));
  builder.masked(call.predicate, [&] {
    if (operation == Operation::check) {
      // All lanes share a loop's count, so a branch takes its test out of the work that each iteration does on masks.
      const bool counts = site_of(call).hazard == ir::Hazard::iteration_limit;
      builder.branch(counts ? builder.any(!Bool(call.value)) : true, [&] {
        particle.require(Bool(call.value), {call.id, call.indices}, site_of(call).message, call.details);
      });
    }
    if (operation == Operation::factor) weigh(call, Real(call.value));
    if (operation == Operation::condition)
      weigh(call, builder.real(select(Bool(call.value), Real(0), Real(-ir::infinity))));
    if (operation == Operation::record) record(call);
    if (operation == Operation::observe || operation == Operation::draw) require_unused(call);
    if (operation == Operation::observe) weigh(call, log_density(call.law, call.outcome));
    if (operation != Operation::draw) return;

    const ir::Outcome outcome = draw(call);
    if (const auto* vector = std::get_if<ir::Vector>(&outcome)) return bind(&instruction, vector->handle);
    Value value = std::holds_alternative<Int>(outcome) ? Value(builder.integer(std::get<Int>(outcome)))
                                                       : Value(std::get<Real>(outcome));
    if (type == Machine::i64 && value.type() != type) value = to_int(Real(value));
    if (type != Machine::i64) value = value.type() == Machine::i64 ? to_real(Int(value)) : to_working(Real(value));
    particle.note(Note::Kind::draw, true, {call.id, call.indices}, {}, {value});
    bind(&instruction, value);
  });
}

}  // namespace mote::kernels
