#include "kernels/expand/particle.hpp"

#include <algorithm>
#include <utility>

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
      outgrown_(builder, Machine::i1) {
  set_log_weight(0);
  builder.watch(live_);
}

void Particle::set_log_weight(Real value) {
  value = builder.real(value, Machine::f64);
  log_weight_.store(value);
  live_.store(value > -ir::infinity);
}

Real Particle::log_weight() {
  if (const auto products = std::exchange(products_, nullptr)) products->settle();
  const Real total(log_weight_.load());
  return select(total == ir::infinity, Real(ir::not_a_number), total);
}

void Particle::repeat(const ir::Builder::Body& loop) {
  if (products_ || replays()) return loop();
  const auto products =
      std::make_shared<LogProducts>(builder, [this](Bool on, Real term) { add_to_log_weight(on && live(), term); });
  products_ = products;
  loop();
  products_ = nullptr;
  products->settle();
}

void Particle::note_shared(Value carried) {
  if (products_) products_->note_shared(carried);
}

void Particle::add_to_log_weight(Bool on, Real term) {
  const Real before(log_weight_.load());
  const Real after = select(on, before + to_double(term), before);
  log_weight_.store(after);
  live_.store(after > -ir::infinity);
}

void Particle::weigh(Real log_factor, const Place& place, double repeats) {
  if (log_factor.constant() == 0) return;
  log_factor = log_factor.emitted() ? log_factor : builder.real(log_factor);
  if (replays()) {
    note(Note::Kind::weight, true, place, {}, {log_factor});
    require(Real(log_weight_.load()) + log_factor < ir::infinity, place, "the log weight here is {}", {log_factor});
  }
  const Bool on = builder.predicate() && live();
  if (products_) log_factor = products_->take(log_factor, on, repeats);
  if (log_factor.constant() != 0) add_to_log_weight(on, log_factor);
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

void Particle::defer(Bool enters_costly_branch) {
  if (!defers.emitted()) return;
  expansion_.defers = true;
  require(!(defers && enters_costly_branch), {}, {});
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
