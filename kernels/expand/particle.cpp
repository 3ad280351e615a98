#include "kernels/expand/particle.hpp"

#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <numbers>

#include "ir/math.hpp"

namespace mote::kernels {

using ir::Bool;
using ir::Int;
using ir::Machine;
using ir::Real;
using ir::Value;

Particle::Particle(const Plan& plan, Expansion& expansion, Build build, int words)
    : plan(plan),
      builder(*expansion.module.module, "kernel", ir::Control::predicated, plan.program().precision),
      expansion_(expansion),
      build_(build),
      words_(words),
      log_weight_(builder, Machine::f64),
      live_(builder, Machine::i1),
      outgrown_(builder, Machine::i1),
      divisor_(builder, Machine::f64) {
  set_log_weight(0);
  builder.watch(live_);
}

void Particle::set_log_weight(Real value) {
  value = builder.real(value, Machine::f64);
  log_weight_.store(value);
  live_.store(value > -ir::infinity);
  divisor_.store(builder.real(1, Machine::f64));
}

Real Particle::log_weight() {
  const Real sum(log_weight_.load());
  const Real total = divides_ ? select(live(), sum - log(Real(divisor_.load())), sum) : sum;
  return select(total == ir::infinity, Real(ir::not_a_number), total);
}

// softplus(x) is max(x, 0) + log(1 + exp(-|x|)), so a sum of such terms needs one logarithm, of a product.
Real Particle::take_softplus(Real log_factor, Bool on) {
  const auto* term = llvm::dyn_cast<llvm::Instruction>(log_factor.ir());
  const auto operand = [&](const llvm::User* user, unsigned i) { return Real({builder, user->getOperand(i)}); };
  if (term != nullptr && term->getOpcode() == llvm::Instruction::FAdd) {
    const Real first = take_softplus(operand(term, 0), on);
    return first.ir() == term->getOperand(0) ? log_factor : first + operand(term, 1);
  }
  if (term == nullptr || term->getOpcode() != llvm::Instruction::FNeg) return log_factor;
  const llvm::Value* call = term->getOperand(0);
  if (ir::operation_of(call) != ir::Operation::math || ir::math_name(call) != "softplus") return log_factor;

  constexpr double ceiling = 0x1p512;
  const Real x = operand(llvm::cast<llvm::User>(call), 0);
  const Real before(divisor_.load());
  const Real product = select(on, fma(before, to_double(exp(-abs(x))), before), before);
  const Bool large = product > ceiling;
  divisor_.store(product);
  builder.branch(builder.any(large), [&] {
    divisor_.store(select(large, product * (1 / ceiling), product));
    const Real sum(log_weight_.load());
    log_weight_.store(select(large, sum - 512 * std::numbers::ln2, sum));
  });
  divides_ = true;
  return -at_least(x, 0);
}

void Particle::weigh(Real log_factor, const Place& place, bool repeated) {
  if (log_factor.constant() == 0) return;
  log_factor = log_factor.emitted() ? log_factor : builder.real(log_factor);
  if (replays()) {
    note(Note::Kind::weight, true, place, {}, {log_factor});
    require(Real(log_weight_.load()) + log_factor < ir::infinity, place, "the log weight here is {}", {log_factor});
  }
  const Bool on = builder.predicate() && live();
  if (repeated && !replays()) log_factor = take_softplus(log_factor, builder.predicate());
  const Real before(log_weight_.load());
  const Real after = select(on, before + to_double(log_factor), before);
  log_weight_.store(after);
  live_.store(after > -ir::infinity);
}

void Particle::stop(Bool stops, Note::Kind kind, const Place& place, std::string message,
                    const std::vector<Value>& details) {
  if (stops.constant() == false) return;
  note(kind, stops, place, std::move(message), details);
  const Bool stopped = builder.predicate() && stops && live();
  log_weight_.store(select(stopped, Real(ir::not_a_number), Real(log_weight_.load())));
  live_.store(live() ^ stopped);
  if (kind == Note::Kind::outgrown) outgrown_.store(outgrown() || stopped);
}

void Particle::require(Bool holds, const Place& place, std::string message, const std::vector<Value>& details) {
  stop(!holds, Note::Kind::fault, place, std::move(message), details);
}

Int Particle::slot_of(const Place& place) {
  const Family& family = plan.families()[plan.family_of(place.site)];
  const Bool inside = family.box.contains(place.indices);
  if (!family.complete) stop(!inside, Note::Kind::outgrown, place, {}, {});
  return builder.integer(select(builder.boolean(inside), family.box.slot(place.indices), Int(0)));
}

void Particle::note(Note::Kind kind, Bool happens, const Place& place, std::string message,
                    const std::vector<Value>& details) {
  if (!replays()) return;
  Note made{.kind = kind,
            .site = place.site,
            .address = plan.program().sites[place.site].address,
            .message = std::move(message)};
  if (made.address && made.address->indices.size() < place.indices.size()) made.address = made.address->element();
  std::vector<Value> values;
  for (const Int& index : place.indices) values.push_back(builder.integer(index));
  values.insert(values.end(), details.begin(), details.end());

  std::vector<Value> operands{builder.id(static_cast<int>(values.size()) + 1), argument(builder, 0, Machine::pointer),
                              argument(builder, 1, Machine::pointer),
                              builder.real(expansion_.notes.size(), Machine::f64)};
  for (Value value : values) {
    if (value.type() == Machine::i1) value = to_int(Bool(value));
    made.types.push_back(value.type());
    operands.push_back(value.type() == Machine::i64 ? from_bits(Int(value)) : to_double(Real(value)));
  }
  expansion_.notes.push_back(std::move(made));
  builder.when(happens && live(), [&] { builder.call(ir::Operation::callback, Machine::none, operands); });
}

Value Particle::table(int number) {
  std::vector<int>& tables = expansion_.tables;
  const auto position = static_cast<int>(std::ranges::find(tables, number) - tables.begin());
  if (position == std::ssize(tables)) tables.push_back(number);
  const ir::Table& values = plan.tables()[number];
  const bool whole = values.integers || (values.ring > 0 && values.type != Type::real);
  const Value view =
      new_view(argument(builder, words_ + position, Machine::pointer), whole ? Machine::i64 : builder.real_type(),
               values.ring > 0 ? Int(-values.ring) : Int(std::max<std::size_t>(values.size(), 1)));
  views_[view.ir()] = number;
  return view;
}

const ir::Table* Particle::table_of(Value handle) const {
  const auto found = views_.find(handle.ir());
  return found == views_.end() ? nullptr : &plan.tables()[found->second];
}

}  // namespace mote::kernels
