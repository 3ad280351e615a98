// The `mote.*` calls that the IR has beyond LLVM's own instructions.
#pragma once

#include <cstdint>
#include <string_view>

namespace llvm {
class Value;
}

namespace mote::ir {

enum class Operation : std::uint8_t {
  none,

  // Sites: (id, predicate, ...), where `id` indexes Program::sites. SiteCall decodes the rest.
  draw,
  observe,
  factor,
  condition,
  record,
  check,
  support,
  probe,

  // (id, predicate, value): the value, as the assignment Program::definitions[id] leaves it.
  def,
  // (id, condition): the condition, as tested by Program::constructs[id].
  test,
  // (id): Program::sizes[id], which is not negative. With data, sizes are constants instead.
  size,
  // (id, size): a handle to Program::tables[id].
  table,

  // (p): p in a CUDA thread, and an OR over the lanes on a CPU.
  any,

  // Arrays are SSA values. Once a lane has `set` an array, it never reads the older handle, and a select or
  // phi joins only versions of one array (or null, which is never read), so all versions share one storage.
  // (unique number, size, zeroed): a new array. Unless it is zeroed, each element is set before it is read.
  array,
  // (pointer, size): a handle to device memory that does not change during a launch. A constant size of -n, where n is
  // a power of two, makes a ring: indices are taken modulo n.
  view,
  // (handle, index). An index out of range reads some element.
  get,
  // (handle, index, value, predicate): the next version. An index out of range writes some element.
  set,

  // Kernels only.
  // (): the particle's place in this launch; the source of every value that differs between lanes.
  particle,
  // (k): the launch's k-th 64-bit word.
  argument,
  // (pointer, index) and (pointer, index, value, predicate) on device memory. The index must be valid in every lane.
  load,
  store,
  // (count, pointer to a host function, context, doubles...): calls function(context, doubles, count). CPU, width 1.
  callback,

  // mote.math.NAME.TYPE: a pure function of ir/math.hpp.
  math,
};

// What `value` calls, or `none`.
Operation operation_of(const llvm::Value* value);
std::string_view name_of(Operation operation);
bool is_site(Operation operation);
// The constant first operand of a site, def, test, size, table or argument.
int id_of(const llvm::Value* call);

}  // namespace mote::ir
