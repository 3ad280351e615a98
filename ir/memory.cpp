#include "ir/memory.hpp"

namespace mote::ir {

Value new_array(Builder& builder, Machine element, Int size, bool zeroed) {
  return builder.call(Operation::array, Machine::pointer,
                      {builder.unique_id(), builder.integer(size), builder.boolean(zeroed)}, element);
}

Value new_view(Value pointer, Machine element, Int size) {
  Builder& builder = pointer.builder();
  return builder.call(Operation::view, Machine::pointer, {pointer, builder.integer(size)}, element);
}

Value get(Value handle, Machine element, Int index) {
  Builder& builder = handle.builder();
  return builder.call(Operation::get, element, {handle, builder.integer(index)});
}

Value set(Value handle, Int index, Value value) {
  Builder& builder = handle.builder();
  return builder.call(Operation::set, Machine::pointer, {handle, builder.integer(index), value, builder.predicate()},
                      value.type());
}

Buffer::Buffer(Builder& builder, Machine element, Int size, bool zeroed)
    : version_(builder, Machine::pointer), element_(element), size_(builder.integer(size)) {
  version_.store(new_array(builder, element, size, zeroed));
}

Int particle(Builder& builder) { return Int(builder.call(Operation::particle, Machine::i64, {})); }

Value argument(Builder& builder, int position, Machine type) {
  return builder.call(Operation::argument, type, {builder.id(position)});
}

Value load(Value pointer, Machine element, Int index) {
  Builder& builder = pointer.builder();
  return builder.call(Operation::load, element, {pointer, builder.integer(index)});
}

void store(Value pointer, Int index, Value value) {
  Builder& builder = pointer.builder();
  builder.call(Operation::store, Machine::none, {pointer, builder.integer(index), value, builder.predicate()},
               value.type());
}

}  // namespace mote::ir
