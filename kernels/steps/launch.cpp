#include "kernels/steps/launch.hpp"

#include "ir/random.hpp"

namespace mote::kernels {
namespace {

using ir::Bool;
using ir::Int;
using ir::Machine;
using ir::Real;
using ir::Value;

// The memory does not change during the launch, so what follows from it is computed once.
Value settled(Value pointer, Machine type, Int index) {
  return get(new_view(pointer, type, std::numeric_limits<std::int64_t>::max()), type, index);
}

Int index_at(Value pointer, Int place) { return resize(Int(load(pointer, Machine::i32, place)), Machine::i64); }

// Each column and each shared slot has eight bytes for an element of any type.
int per_word(Machine type) {
  if (type == Machine::i1) return 8;
  return type == Machine::f32 || type == Machine::i32 ? 2 : 1;
}

Bool differ(Value a, Value b) {
  if (a.type() == Machine::i1) return Bool(a) ^ Bool(b);
  return a.type() == Machine::f32 || a.type() == Machine::f64 ? bits_of(Real(a)) != bits_of(Real(b)) : Int(a) != Int(b);
}

}  // namespace

Launch::Launch(ir::Builder& builder, Variant variant) : variant(variant), builder_(builder) {
  place = integer(step_first) + ir::particle(builder);
  stride = integer(step_stride);
  const bool backward = variant == Variant::backward;
  target = backward ? index_at(pointer(backward_targets), place) : place;
  entry_ = backward ? index_at(pointer(backward_entries), place) : place;
  point =
      select(Int(settled(pointer(step_halted), Machine::i64, 0)) == 0, shared(int{point_word}), Int(finished_point));

  gathers_ = shared(int{gathers_word}) != 0;
  const ir::Var<Int> code(entry_ ^ -1);
  builder.branch(gathers_, [&] { code.set(index_at(pointer(from_ancestors), entry_)); });
  parent_ = *code ^ (*code >> 63);
  log_weight = select(*code >= 0, Real(0), Real(load(pointer(from_log_weights), Machine::f64, entry_)));
  log_weight = select(place < integer(step_count), log_weight, Real(-ir::infinity));

  Int number = target + integer(step_offset);
  seed = integer(step_seed);
  if (variant == Variant::nested) {
    island = place >> integer(island_shift);
    number = number - (island << integer(island_shift));
    seed = Int(load(pointer(island_seeds), Machine::i64, island));
  }
  bits = ir::philox(seed, number, integer(step_number));
}

Int Launch::integer(StepWord word) const { return Int(argument(builder_, word, Machine::i64)); }

Value Launch::pointer(StepWord word) const { return argument(builder_, word, Machine::pointer); }

Int Launch::shared(Int word) const { return Int(settled(pointer(from_shared), Machine::i64, word)); }

Bool Launch::is_first(Bool lanes, StepWord array, Int index) const {
  // The launch that goes backwards repeats a step whose shared words are known.
  if (variant == Variant::backward) return builder_.boolean(false);
  const Bool unwritten = Int(load(pointer(array), Machine::i64, index)) != integer(step_ticket);
  return builder_.any(lanes && unwritten);
}

Int Launch::column_index(Int column, Machine type, Int particle) const {
  return builder_.integer(column * per_word(type)) * stride + particle;
}

void Launch::save_column(Int column, Value value) const {
  const Int index = column_index(column, value.type(), target);
  if (variant != Variant::backward) return store(pointer(into_columns), index, value);
  // A parent that leads to another state cannot be this particle's.
  builder_.masked(differ(load(pointer(into_columns), value.type(), index), value),
                  [&] { store(pointer(into_log_weights), place, builder_.real(-ir::infinity, Machine::f64)); });
}

Carrier Launch::carrier() const {
  const auto from = [this](Int particle) -> Carrier::Load {
    return [this, particle](Int column, Machine type) {
      return load(pointer(from_columns), type, column_index(column, type, particle));
    };
  };
  const auto slot = [](Int number, Machine type) { return (number + int{shared_words}) * per_word(type); };
  const auto with_columns = [this, from](const std::function<void(const Carrier::Load&)>& restore) {
    builder_.branch(
        variant == Variant::plain ? gathers_ : true, [&] { restore(from(parent_)); }, [&] { restore(from(place)); });
  };
  return {.with_columns = with_columns,
          .save_column = [this](Int column, Value value) { save_column(column, value); },
          .load_shared = [this, slot](Int number,
                                      Machine type) { return settled(pointer(from_shared), type, slot(number, type)); },
          .save_shared = [this, slot](Int number,
                                      Value value) { store(pointer(into_shared), slot(number, value.type()), value); },
          .needs = {place, stride, target, gathers_, parent_}};
}

}  // namespace mote::kernels
