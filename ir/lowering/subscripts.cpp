#include "ir/lowering/subscripts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/lowering/arrays.hpp"
#include "ir/lowering/data.hpp"

namespace mote::ir {
namespace {

std::string slice_message(std::string_view name) {
  return fmt::format("the slice {{}}:{{}} does not lie within `{}`, whose length is {{}}", literally(name));
}

// Counted from 0.
Int position_of(Context& context, Int index) { return context.origin() == 0 ? index : index - context.origin(); }

// Stan's slice includes its end, and is empty wherever it lies if that comes before its start.
Term inclusive_slice(Context& context, Int first, Int last, const Extent& extent, std::string_view name,
                     const Span& span) {
  const Int low = position_of(context, first);
  const Int length = context.constants.difference(last, low);
  const Bool inside = low >= 0 && last <= extent.size;
  context.check(length <= 0 || inside, Hazard::index_out_of_range, span, slice_message(name),
                {first, last, extent.size});
  if (const auto known = length.constant()) {
    return consecutive(low, fixed_extent(context.builder.integer(std::max<std::int64_t>(*known, 0))));
  }
  return consecutive(low, {select(length > 0 && inside, length, Int(0)), extent.capacity, {}});
}

Term slice(Context& context, const Subscript& subscript, const Extent& extent, std::string_view name) {
  Builder& builder = context.builder;
  const Span& span = subscript.span;
  if (subscript.low.unset() && subscript.high.unset()) return consecutive(builder.integer(0), extent);
  const Int low = subscript.low.unset() ? builder.integer(context.origin())
                                        : require_integer(subscript.low, span, "the start of a slice");
  const Int high = subscript.high.unset() ? extent.size : require_integer(subscript.high, span, "the end of a slice");
  if (context.is_stan()) return inclusive_slice(context, low, high, extent, name, span);
  const Bool valid = low >= 0 && low <= high && high <= extent.size;
  context.check(valid, Hazard::index_out_of_range, span, slice_message(name), {low, high, extent.size});
  const Int length = context.constants.difference(high, low);
  if (const auto known = length.constant()) {
    return consecutive(low, fixed_extent(builder.integer(std::max<std::int64_t>(*known, 0))));
  }
  // A lane that has met the fault still runs, and must not loop far.
  return consecutive(low, {select(valid, length, Int(0)), extent.capacity, {}});
}

Term gather(Context& context, const Subscript& subscript, const Extent& extent, std::string_view name) {
  require_numeric(subscript.low, subscript.span);
  if (subscript.low.type() != Type::integer) {
    throw Error(subscript.span, fmt::format("an array of indices must hold ints, but this holds {}",
                                            subscript.low.type() == Type::real ? "reals" : "bools"));
  }
  return elementwise(context, {subscript.low, extent.size}, Type::integer, 1, subscript.span,
                     [&context, name = std::string(name), span = subscript.span](const std::vector<Value>& x) {
                       const Int index = position_of(context, Int(x[0]));
                       check_index(context, index, Int(x[1]), name, span);
                       return index;
                     });
}

}  // namespace

Term consecutive(Int first, Extent extent) {
  return computed_array(Type::integer, {std::move(extent)}, {first}, 0,
                        [](const Terms& parts, const Indices& at) { return Int(parts[0].scalar()) + at[0]; });
}

Int require_integer(const Term& term, const Span& span, std::string_view role) {
  if (!term.is_scalar() || term.type() == Type::real) {
    throw Error(span, fmt::format("{} must be an int, but this is {}{}", role, describe(term),
                                  term.is_scalar() ? "; `floor`, `round` and `//` on ints give one" : ""));
  }
  return Int(widen(term.scalar(), Type::integer));
}

void check_index(Context& context, Int index, Int size, std::string_view name, const Span& span, const Terms& before) {
  const auto range = context.constants.range_of(index);
  const auto length = context.constants.fold(size).constant();
  if (range && length && range->first >= 0 && range->second <= *length) return;
  const auto written = [&](Int position) { return context.origin() == 0 ? position : position + context.origin(); };
  std::vector<Value> details{written(index), size};
  std::string earlier;
  for (const Term& selector : before) {
    earlier += selector.is_scalar() ? fmt::format("{{{}}},", details.size()) : ":,";
    if (selector.is_scalar()) details.push_back(written(Int(selector.scalar())));
  }
  context.check(index >= 0 && index < size, Hazard::index_out_of_range, span,
                fmt::format("the index {{0}} is out of range in `{}[{}{{0}}]`: the length there is {{1}}",
                            literally(name), earlier),
                details);
}

Selection select_part(Context& context, const Term& array, const std::vector<Subscript>& subscripts,
                      std::string_view name) {
  if (subscripts.size() > array.rank()) {
    throw Error(subscripts[array.rank()].span, fmt::format("too many indices: `{}` is {}", name, describe(array)));
  }
  Selection selection;
  Shape shape = array.shape();
  bool gathered = false;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    const Subscript subscript = d < subscripts.size() ? subscripts[d] : Subscript{.slice = true};
    const bool whole = subscript.slice && subscript.low.unset() && subscript.high.unset();
    Term selector;
    if (subscript.slice) {
      selector = slice(context, subscript, shape[d], name);
    } else if (subscript.low.is_array()) {
      if (std::exchange(gathered, true) && !context.is_stan()) {
        throw Error(subscript.span, "two arrays of indices could pair up or cross; index in two steps, or use a loop");
      }
      selector = gather(context, subscript, shape[d], name);
    } else {
      const Int index = position_of(context, require_integer(subscript.low, subscript.span, "an index"));
      check_index(context, index, shape[d].size, name, subscript.span, selection.selectors);
      selector = index;
    }
    if (d == 0 && array.array().ragged) {
      if (!selector.is_scalar()) require_numeric(array, subscripts.empty() ? context.statement : subscript.span);
      shape[1] = ragged_row(context, array, Int(selector.scalar())).shape()[0];
    }
    selection.contiguous = selection.contiguous && !gathered && (selection.shape.empty() || whole);
    selection.whole_rows = whole;
    selection.shape.insert(selection.shape.end(), selector.shape().begin(), selector.shape().end());
    selection.selectors.push_back(selector);
  }
  return selection;
}

Indices locate(Context& context, const Terms& selectors, const Indices& at, const Span& span) {
  Indices indices;
  auto next = at.begin();
  for (const Term& selector : selectors) {
    const auto rank = static_cast<std::ptrdiff_t>(selector.rank());
    indices.emplace_back(element(context, selector, {next, next + rank}, span));
    next += rank;
  }
  return indices;
}

Int storage_index(Context& context, const Term& array, const Indices& at) {
  if (array.array().ragged) return Int(ragged_row(context, array, at[0])[1].scalar()) + at[1];
  return Int(array[1].scalar()) + flat_index(array.shape(), at);
}

Term read_part(Context& context, const Term& array, const Selection& selection, const Span& span) {
  if (array.array().stored() && selection.contiguous) {
    const Indices first =
        locate(context, selection.selectors, Indices(selection.shape.size(), context.builder.integer(0)), span);
    ArrayForm form = array.array();
    form.shape = selection.shape;
    form.fills_buffer = form.ragged = false;
    const Term part(std::move(form), {array[0], context.builder.integer(storage_index(context, array, first))});
    return selection.shape.empty() ? element(context, part, {}, span) : part;
  }
  Terms parts = selection.selectors;
  Term source = array;
  if (array.array().ragged) {
    source = ragged_row(context, array, Int(parts[0].scalar()));
    parts.erase(parts.begin());
  }
  if (selection.shape.empty()) return element(context, source, locate(context, parts, {}, span), span);
  if (capacity_of(selection.shape) > capacity_of(source.shape())) source = for_reuse(context, source, 2, span);
  parts.push_back(source);
  return computed_array(array.type(), selection.shape, parts, 0, [&context, span](const Terms& own, const Indices& at) {
    return element(context, own.back(), locate(context, {own.begin(), own.end() - 1}, at, span), span);
  });
}

Term write_part(Context& context, const Term& array, const Selection& selection, const Term& value, const Span& span) {
  const Shape shape = value.is_array() ? agree(context, selection.shape, value.shape(), span) : selection.shape;
  const Value handle = update(
      context, array[0].scalar(), shape,
      [&](Value version, const Indices& at) {
        const Int flat = flat_index(array.shape(), locate(context, selection.selectors, at, span));
        return set(version, flat, widen(element(context, value, at, span), array.type()));
      },
      value.is_array() ? value.array().cost + 2 : 2);
  return stored_array(array.type(), array.shape(), handle, array.array().buffer);
}

}  // namespace mote::ir
