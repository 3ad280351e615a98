#include "ir/lowering/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/lowering/data.hpp"

namespace mote::ir {
namespace {

// A computed array up to this size is stored when it is assigned. Larger ones are taken to be rows of
// data, and fuse into their readers.
constexpr std::int64_t small_array = 256;
// Past this cost an array of any size is stored, so that code cannot double with each assignment.
constexpr int costly_element = 2000;
constexpr int unrolled_cost = 96;
constexpr std::int64_t largest_array = std::int64_t{1} << 24;
constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

void for_each_from(Context& context, const Shape& shape, Indices& at, bool unroll,
                   const std::function<void(const Indices&)>& body) {
  if (at.size() == shape.size()) {
    body(at);
    return;
  }
  const Extent& extent = shape[at.size()];
  const auto step = [&](Int i) {
    if (!i.constant()) context.constants.bound(i, 0, extent.capacity);
    at.push_back(i);
    for_each_from(context, shape, at, unroll, body);
    at.pop_back();
  };
  if (unroll || extent.size.constant() == 1) {
    context.builder.for_elements(extent.size, step);
  } else {
    context.builder.for_range(0, extent.size, step);
  }
}

// Appends the elements of a scalar or of a constant array; false if one is not a constant.
template <class T>
bool gather_constants(Context& context, const Term& term, std::vector<T>& values) {
  if (term.is_scalar()) {
    if (type_of(term.scalar()) == Type::real) {
      const auto known = Real(term.scalar()).constant();
      if (known) values.push_back(static_cast<T>(*known));
      return known.has_value();
    }
    if (term.type() == Type::boolean) return false;
    const auto known = Int(term.scalar()).constant();
    if (known) values.push_back(static_cast<T>(*known));
    return known.has_value();
  }
  const ArrayForm& form = term.array();
  if (!form.stored() || operation_of(term[0].scalar().ir()) != Operation::table) return false;
  const Table& table = context.program.tables[id_of(term[0].scalar().ir())];
  if (table.kind != Table::Kind::literal || capacity_of(form.shape) != static_cast<std::int64_t>(table.size()))
    return false;
  for (std::size_t i = 0; i < table.size(); ++i) {
    values.push_back(table.reals ? static_cast<T>((*table.reals)[i]) : static_cast<T>((*table.integers)[i]));
  }
  return true;
}

template <class T>
std::optional<Value> constant_table(Context& context, const Terms& items) {
  std::vector<T> values;
  for (const Term& item : items) {
    if (!gather_constants(context, item, values)) return std::nullopt;
  }
  return context.literal_table(std::move(values));
}

// A computed size mostly counts some of the data, or runs up to a limit that the data gives.
std::int64_t usual_room(const Dataset& dataset) {
  constexpr std::int64_t least_room = 100;
  constexpr std::int64_t largest_limit = 10'000;
  std::int64_t room = least_room;
  for (const DataArray& array : dataset.arrays) {
    for (const std::int64_t length : array.shape) room = std::max(room, length + 1);
    if (array.shape.empty() && !array.integers.empty() && array.integers[0] <= largest_limit)
      room = std::max(room, array.integers[0] + 1);
  }
  return room;
}

}  // namespace

Extent fixed_extent(Int size, std::string labels) { return {size, size, std::move(labels)}; }

Extent sized_extent(Context& context, Int size, const Span& span) {
  const Int value = context.constants.fold(size);
  if (value.constant() && *value.constant() < 0) {
    throw Error(span, fmt::format("a size cannot be negative, but this is {}", *value.constant()));
  }
  if (value.constant() || !context.program.dataset) return fixed_extent(value);
  context.constants.bound_element(value);
  auto range = context.constants.range_of(value);
  if (!range && context.is_stan()) {
    const std::int64_t room = usual_room(*context.program.dataset);
    context.check(value <= room, Hazard::missing_data, span,
                  fmt::format("with no bound on this size in sight, mote has room for {}, but it is {{}}; compute "
                              "it in transformed data",
                              room),
                  {value});
    range = {0, room + 1};
  }
  if (!range) {
    throw Error(span, "a size must follow from the data alone: from sizes, constants, and sums or extremes of data");
  }
  context.check(value >= 0, Hazard::shape_mismatch, span, "a size cannot be negative, but this is {}", {value});
  return {value, context.builder.integer(std::max<std::int64_t>(range->second - 1, 0)), {}};
}

std::optional<std::int64_t> capacity_of(const Shape& shape) {
  std::int64_t total = 1;
  for (const Extent& extent : shape) {
    const auto capacity = extent.capacity.constant();
    if (!capacity) return std::nullopt;
    if (__builtin_mul_overflow(total, *capacity, &total)) total = unlimited;
  }
  return total;
}

Int flat_index(const Shape& shape, const Indices& at) {
  Int flat = at.empty() ? Int(0) : at[0];
  for (std::size_t d = 1; d < shape.size(); ++d) flat = flat * shape[d].size + (d < at.size() ? at[d] : Int(0));
  return flat;
}

Shape agree(Context& context, const Shape& a, const Shape& b, const Span& span) {
  const auto mismatch = [&] {
    return Error(span, fmt::format("the shapes disagree: {} and {}", describe(a), describe(b)));
  };
  if (a.size() != b.size()) throw mismatch();
  Shape shape;
  for (std::size_t d = 0; d < a.size(); ++d) {
    if (!context.constants.equal(a[d].size, b[d].size)) {
      if (a[d].size.constant() && b[d].size.constant()) throw mismatch();
      context.check(a[d].size == b[d].size, Hazard::shape_mismatch, span, "the lengths disagree: {} and {}",
                    {a[d].size, b[d].size});
    }
    shape.push_back(b[d].size.constant() ? b[d] : a[d]);
    shape.back().labels = a[d].labels.empty() ? b[d].labels : a[d].labels;
  }
  return shape;
}

Term computed_array(Type type, Shape shape, Terms parts, int cost, ElementFunction element) {
  for (const Term& part : parts) cost += part.is_array() ? part.array().cost : 0;
  return {ArrayForm{.type = type, .shape = std::move(shape), .element = std::move(element), .cost = cost},
          std::move(parts)};
}

Term zeros(Context& context, Type type, Shape shape) {
  return {ArrayForm{.type = type,
                    .shape = std::move(shape),
                    .element = [](const Terms& parts, const Indices&) { return parts[0].scalar(); },
                    .zeros = true},
          {context.builder.zero(machine_of(type, context.builder))}};
}

Term stored_array(Type type, Shape shape, Value handle, int buffer) {
  return {ArrayForm{.type = type, .shape = std::move(shape), .buffer = buffer, .fills_buffer = buffer >= 0},
          {handle, handle.builder().integer(0)}};
}

Term array_literal(Context& context, const Terms& items, const Span& span) {
  Type type = items.empty() ? Type::real : Type::boolean;
  Shape inner = items.empty() ? Shape() : items[0].shape();
  for (const Term& item : items) {
    require_numeric(item, span);
    type = std::max(type, item.type());
    inner = agree(context, inner, item.shape(), span);
  }
  Shape shape{fixed_extent(context.builder.integer(items.size()))};
  shape.insert(shape.end(), inner.begin(), inner.end());
  if (items.empty()) return zeros(context, type, shape);

  const auto table =
      type == Type::real ? constant_table<double>(context, items) : constant_table<std::int64_t>(context, items);
  if (table) return stored_array(type, shape, *table, -1);

  Value handle = allocate(context, type, shape, span);
  for (std::size_t i = 0; i < items.size(); ++i) {
    handle = copy_into(context, handle, type, items[i], span, flat_index(shape, {Int(i)}));
  }
  return stored_array(type, shape, handle, context.new_buffer());
}

void require_numeric(const Term& term, const Span& span) {
  if (term.is_array() && term.array().ragged) {
    throw Error(span, "these rows have different lengths, so take one row at a time");
  }
  if (term.as<MeasureForm>() != nullptr) {
    throw Error(span, "expected a number or an array, but this is a distribution; draw from it with `~`");
  }
  if (!term.is_numeric()) throw Error(span, "expected a number or an array, but this is " + describe(term));
}

Value element(Context& context, const Term& term, const Indices& at, const Span& span) {
  if (term.is_scalar()) return term.scalar();
  const ArrayForm& form = term.array();
  if (!form.stored()) return form.element(term.parts(), at);
  const Int flat = Int(term[1].scalar()) + flat_index(form.shape, at);
  if (form.data >= 0) return read_data(context, form.data, term[0].scalar(), flat, span);
  return get(term[0].scalar(), machine_of(form.type, context.builder), flat);
}

void for_each_element(Context& context, const Shape& shape, const std::function<void(const Indices&)>& body,
                      std::optional<int> cost) {
  Indices at;
  for_each_from(context, shape, at, cost && capacity_of(shape).value_or(unlimited) <= unrolled_cost / *cost, body);
}

Term elementwise(Context& context, const Terms& operands, Type result, int cost, const Span& span,
                 const std::function<Value(const std::vector<Value>&)>& function) {
  Shape shape;
  for (const Term& operand : operands) {
    require_numeric(operand, span);
    if (operand.is_array()) shape = shape.empty() ? operand.shape() : agree(context, shape, operand.shape(), span);
  }
  ElementFunction apply = [&context, function, span](const Terms& parts, const Indices& at) {
    std::vector<Value> values;
    for (const Term& part : parts) values.push_back(element(context, part, at, span));
    return function(values);
  };
  if (shape.empty()) return apply(operands, {});
  const Term array = computed_array(result, std::move(shape), operands, cost, std::move(apply));
  return array.array().cost > costly_element ? materialise(context, array, result, span) : array;
}

Value allocate(Context& context, Type type, const Shape& shape, const Span& span, bool zeroed) {
  if (capacity_of(shape) > largest_array) {
    throw Error(span, fmt::format("each particle would store {}, and the limit is {} elements", describe(shape),
                                  largest_array));
  }
  Int size = 1;
  for (const Extent& extent : shape) size = size * extent.capacity;
  return new_array(context.builder, machine_of(type, context.builder), size, zeroed);
}

Value copy_into(Context& context, Value handle, Type type, const Term& source, const Span& span, Int offset) {
  return update(
      context, handle, source.shape(),
      [&](Value version, const Indices& at) {
        return set(version, offset + flat_index(source.shape(), at), widen(element(context, source, at, span), type));
      },
      source.is_array() ? source.array().cost + 1 : 1);
}

Value update(Context& context, Value initial, const Shape& shape,
             const std::function<Value(Value, const Indices&)>& step, std::optional<int> cost) {
  if (shape.empty()) return step(initial, {});
  const Cell state(context.builder, initial.type());
  state.store(initial);
  for_each_element(context, shape, [&](const Indices& at) { state.store(step(state.load(), at)); }, cost);
  return state.load();
}

Term materialise(Context& context, const Term& array, Type type, const Span& span) {
  require_numeric(array, span);
  const ArrayForm& form = array.array();
  Value handle = allocate(context, type, form.shape, span, form.zeros);
  if (!form.zeros) handle = copy_into(context, handle, type, array, span);
  return stored_array(type, form.shape, handle, context.new_buffer());
}

Term settle(Context& context, const Term& term, const Span& span) {
  if (!term.is_array() || term.array().cost <= 3) return term;
  const bool small = capacity_of(term.shape()).value_or(unlimited) <= small_array;
  if (term.array().cost <= costly_element && (!small || reads_missing_data(context, term))) return term;
  return materialise(context, term, term.type(), span);
}

Term for_reuse(Context& context, const Term& array, Int reads, const Span& span) {
  const std::int64_t times = reads.constant().value_or(unlimited);
  const std::int64_t size = capacity_of(array.shape()).value_or(unlimited);
  const bool pays = times > 1 && (size <= 16 * small_array || times > 64) && size <= largest_array;
  if (array.array().cost <= 3 || !pays || reads_missing_data(context, array)) return array;
  return materialise(context, array, array.type(), span);
}

Term dense(Context& context, const Term& array, const Span& span) {
  const bool ready = array.array().stored() && array.type() == Type::real && !reads_missing_data(context, array);
  return ready ? array : materialise(context, array, Type::real, span);
}

Term detach(Context& context, const Term& term, const std::function<bool(int)>& buffers, const Span& span) {
  if (!reads_buffer(term, buffers)) return term;
  if (term.is_array()) return materialise(context, term, term.type(), span);
  Terms parts;
  for (const Term& part : term.parts()) parts.push_back(detach(context, part, buffers, span));
  return {term.form(), std::move(parts)};
}

}  // namespace mote::ir
