#include "ir/lowering/linear_algebra.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ir/hints.hpp"
#include "ir/lowering/arrays.hpp"
#include "ir/lowering/data.hpp"
#include "ir/lowering/operators.hpp"
#include "ir/math.hpp"

namespace mote::ir {
namespace {

// A step of an inner product is one instruction, and a loop around it would take longer than that.
constexpr std::int64_t unrolled_products = 32;
constexpr int plain_product_cost = 3;
// Each step waits for the one before, so a longer product is taken as two that run side by side.
constexpr std::int64_t shortest_split_product = 8;

void require_array(const Term& term, const Span& span, std::optional<std::size_t> rank = std::nullopt) {
  require_numeric(term, span);
  if (term.is_array() && term.rank() == rank.value_or(term.rank())) return;
  const char* wanted = rank == 2 ? "a matrix" : "an array of one dimension";
  throw Error(span, fmt::format("expected {}, but this is {}", rank ? wanted : "an array", describe(term)));
}

Int element_count(const Term& array) {
  Int count = 1;
  for (const Extent& extent : array.shape()) count = count * extent.size;
  return count;
}

void require_elements(Context& context, const Term& array, const Span& span) {
  require_array(array, span);
  context.check(element_count(array) > 0, Hazard::shape_mismatch, span, "the array is empty, so this has no value");
}

// Totals of reals are kept in double precision.
Value zero_total(Context& context, Type type) {
  return context.builder.zero(type == Type::real ? Machine::f64 : Machine::i64);
}

Value add(Context& context, Value total, Value term, const Span& span) {
  if (type_of(total) == Type::real) return Real(total) + Real(widen(term, Type::real));
  return apply_binary(context, ast::BinaryOperator::add, total, term, span).scalar();
}

Value finish_total(Value total) { return type_of(total) == Type::real ? to_working(Real(total)) : total; }

Value inner_product(Context& context, const Extent& extent, Type type, int cost, const Span& span,
                    const std::function<std::pair<Value, Value>(Int)>& factors) {
  const auto step = [&](Value total, const Indices& at) -> Value {
    const auto [x, y] = factors(at[0]);
    if (type == Type::real) return fma(Real(widen(x, type)), Real(widen(y, type)), Real(total));
    return add(context, total, apply_binary(context, ast::BinaryOperator::multiply, x, y, span).scalar(), span);
  };
  Value total = context.builder.zero(machine_of(type, context.builder));
  const std::int64_t length = extent.size.constant().value_or(unrolled_products + 1);
  if (type != Type::real || length > unrolled_products || cost > plain_product_cost)
    return update(context, total, {extent}, step, cost);
  const std::int64_t chains = length < shortest_split_product ? 1 : 2;
  std::array totals{total, total};
  for (std::int64_t k = 0; k < length; ++k) totals[k % chains] = step(totals[k % chains], {context.builder.integer(k)});
  return chains == 1 ? totals[0] : Real(totals[0]) + Real(totals[1]);
}

// exp(x - shift) for each element, with the shift that keeps the largest at 1.
std::pair<Term, Real> shifted_exponentials(Context& context, const Term& array, const Span& span) {
  const Term values = settle(context, array, span);
  const Real top(widen(extreme(context, values, true, span).scalar(), Type::real));
  const Real shift = select(is_finite(top), top, Real(0));
  return {elementwise(context, {values, shift}, Type::real, 12, span,
                      [](const auto& x) { return exp(Real(widen(x[0], Type::real)) - Real(x[1])); }),
          shift};
}

}  // namespace

Term sum(Context& context, const Term& array, const Span& span) {
  require_array(array, span);
  const KnownElements known = known_elements(context, array);
  if (!known.reals.empty()) return context.builder.real(std::accumulate(known.reals.begin(), known.reals.end(), 0.0));
  std::int64_t whole = 0;
  if (!known.integers.empty() &&
      std::ranges::none_of(known.integers, [&](std::int64_t x) { return __builtin_add_overflow(whole, x, &whole); })) {
    return context.builder.integer(whole);
  }
  const auto step = [&](Value total, const Indices& at) {
    return add(context, total, element(context, array, at, span), span);
  };
  return finish_total(update(context, zero_total(context, array.type()), array.shape(), step, array.array().cost + 1));
}

Term mean(Context& context, const Term& array, const Span& span) {
  require_elements(context, array, span);
  const auto as_real = [](const auto& x) { return widen(x[0], Type::real); };
  const bool summable = array.type() == Type::real || !known_elements(context, array).integers.empty();
  const Term terms = summable ? array : elementwise(context, {array}, Type::real, 0, span, as_real);
  return Real(widen(sum(context, terms, span).scalar(), Type::real)) / to_real(element_count(array));
}

Value extreme(Value a, Value b, bool greatest) {
  const Type type = std::max({type_of(a), type_of(b), Type::integer});
  const auto pick = [&](auto x, auto y) -> Value { return greatest ? max(x, y) : min(x, y); };
  a = widen(a, type);
  b = widen(b, type);
  return type == Type::real ? pick(Real(a), Real(b)) : pick(Int(a), Int(b));
}

Term extreme(Context& context, const Term& array, bool greatest, const Span& span) {
  require_elements(context, array, span);
  const KnownElements known = known_elements(context, array);
  const auto pick = [&](const auto& values) { return greatest ? std::ranges::max(values) : std::ranges::min(values); };
  if (!known.integers.empty()) return context.builder.integer(pick(known.integers));
  if (!known.reals.empty()) return context.builder.real(pick(known.reals));
  const Value first = element(context, array, Indices(array.rank(), context.builder.integer(0)), span);
  const auto step = [&](Value best, const Indices& at) {
    return extreme(best, element(context, array, at, span), greatest);
  };
  return update(context, widen(first, std::max(array.type(), Type::integer)), array.shape(), step,
                array.array().cost + 2);
}

Term logsumexp(Context& context, const Term& array, const Span& span) {
  require_array(array, span);
  const auto [terms, shift] = shifted_exponentials(context, array, span);
  return shift + log(Real(sum(context, terms, span).scalar()));
}

Term softmax(Context& context, const Term& array, const Span& span) {
  require_array(array, span, 1);
  const Term terms = settle(context, shifted_exponentials(context, array, span).first, span);
  return apply_binary(context, ast::BinaryOperator::divide, terms, sum(context, terms, span), span);
}

Term cumsum(Context& context, const Term& array, const Span& span) {
  require_array(array, span, 1);
  const Type type = std::max(array.type(), Type::integer);
  const Cell total(context.builder, zero_total(context, type).type());
  total.store(zero_total(context, type));
  const auto step = [&](Value version, const Indices& at) {
    total.store(add(context, total.load(), element(context, array, at, span), span));
    return set(version, at[0], finish_total(total.load()));
  };
  const Value handle =
      update(context, allocate(context, type, array.shape(), span), array.shape(), step, array.array().cost + 2);
  return stored_array(type, array.shape(), handle, context.new_buffer());
}

// Batcher's merge exchange (Knuth, TAOCP 5.2.2, algorithm M): which places are compared depends on the
// length alone, so all lanes go in step.
Term sort(Context& context, const Term& array, const Span& span) {
  require_array(array, span, 1);
  Builder& builder = context.builder;
  const Type type = std::max(array.type(), Type::integer);
  const Term copy = materialise(context, array, type, span);
  const Int n = array.shape()[0].size;
  const Cell version(builder, Machine::pointer);
  version.store(copy[0].scalar());

  const Var<Int> top(builder, 1);
  builder.repeat_while([&] { return *top * 2 < n; }, [&] { top.set(*top * 2); });
  const Var<Int> p(*top);
  builder.repeat_while(
      [&] { return *p > 0; },
      [&] {
        const Var<Int> q(*top * 2);
        builder.repeat_while(
            [&] { return *q > *p; },
            [&] {
              const Bool first = *q > *top;
              const Int distance = select(first, *p, *q - *p);
              const Int residue = select(first, Int(0), *p);
              builder.for_range(0, n - distance, [&](Int i) {
                builder.when((i & *p) == residue, [&] {
                  const Value a = get(version.load(), machine_of(type, builder), i);
                  const Value b = get(version.load(), machine_of(type, builder), i + distance);
                  version.store(set(set(version.load(), i, extreme(a, b, false)), i + distance, extreme(a, b, true)));
                });
              });
              q.set(*q >> 1);
            });
        p.set(*p >> 1);
      });
  builder.when(n > 0, [&] { version.store(mark_sorted(version.load(), machine_of(type, builder), n)); });
  return stored_array(type, array.shape(), version.load(), copy.array().buffer);
}

Term transpose(Context& context, const Term& matrix, const Span& span) {
  require_array(matrix, span, 2);
  return computed_array(matrix.type(), {matrix.shape()[1], matrix.shape()[0]}, {matrix}, 0,
                        [&context, span](const Terms& parts, const Indices& at) {
                          return element(context, parts[0], {at[1], at[0]}, span);
                        });
}

Term matrix_product(Context& context, const Term& a, const Term& b, const Span& span) {
  require_array(a, span);
  require_array(b, span);
  const auto refuse = [&] {
    return Error(span, fmt::format("the shapes disagree: cannot multiply {} by {}", describe(a), describe(b)));
  };
  if (a.rank() > 2 || b.rank() > 2) throw refuse();
  const auto columns = a.shape().back().size.constant();
  const auto rows = b.shape()[0].size.constant();
  if (columns && rows && columns != rows) throw refuse();
  const Extent inner = agree(context, {a.shape().back()}, {b.shape()[0]}, span)[0];

  Shape shape;
  if (a.rank() == 2) shape.push_back(a.shape()[0]);
  if (b.rank() == 2) shape.push_back(b.shape()[1]);
  const Terms factors{b.rank() == 2 ? for_reuse(context, a, shape.back().capacity, span) : a,
                      a.rank() == 2 ? for_reuse(context, b, shape.front().capacity, span) : b};
  const Type type = std::max({a.type(), b.type(), Type::integer});
  const auto entry = [&context, type, span](const Terms& parts, const Indices& at) {
    const Term& left = parts[0];
    const Term& right = parts[1];
    const Extent& length = left.shape().back().size.constant() ? left.shape().back() : right.shape()[0];
    return inner_product(context, length, type, left.array().cost + right.array().cost + 1, span, [&](Int k) {
      const Value x = element(context, left, left.rank() == 2 ? Indices{at.front(), k} : Indices{k}, span);
      return std::pair(x, element(context, right, right.rank() == 2 ? Indices{k, at.back()} : Indices{k}, span));
    });
  };
  if (shape.empty()) return entry(factors, {});
  const auto terms = static_cast<int>(std::min<std::int64_t>(inner.capacity.constant().value_or(16), 16));
  return computed_array(type, shape, factors, 3 * terms + 1, entry);
}

Term cholesky(Context& context, const Term& matrix, const Span& span) {
  require_array(matrix, span, 2);
  if (matrix.shape()[0].size.constant() && matrix.shape()[1].size.constant() &&
      !context.constants.equal(matrix.shape()[0].size, matrix.shape()[1].size)) {
    throw Error(span, "expected a square matrix, but this is " + describe(matrix));
  }
  Builder& builder = context.builder;
  const Extent side = agree(context, {matrix.shape()[0]}, {matrix.shape()[1]}, span)[0];
  const Shape shape{side, side};
  const Term source = dense(context, matrix, span);
  const auto entry = [&](Int i, Int j) { return Real(element(context, source, {i, j}, span)); };
  const double tolerance = builder.real_type() == Machine::f32 ? 1e-4 : 1e-8;

  const Cell version(builder, Machine::pointer);
  version.store(allocate(context, Type::real, shape, span, true));
  const auto factor = [&](Int i, Int j) { return Real(get(version.load(), builder.real_type(), i * side.size + j)); };
  const auto for_each = [&](Int count, const std::function<void(Int)>& body) {
    side.size.constant().value_or(4) <= 3 ? builder.for_elements(count, body) : builder.for_range(0, count, body);
  };
  const auto remainder = [&](Int i, Int j) {
    const Var<Real> rest(entry(i, j));
    for_each(j, [&](Int k) { rest.set(*rest - factor(i, k) * factor(j, k)); });
    return *rest;
  };
  for_each(side.size, [&](Int i) {
    const Var<Bool> symmetric(builder, true);
    for_each(i, [&](Int j) {
      const Real gap = entry(i, j) - entry(j, i);
      symmetric.set(*symmetric && gap * gap <= tolerance * tolerance * entry(i, i) * entry(j, j));
      const Real value = remainder(i, j) / factor(j, j);
      version.store(set(version.load(), i * side.size + j, value));
    });
    const Real pivot = remainder(i, i);
    const Real diagonal = select(*symmetric && pivot > 0, sqrt(pivot), Real(not_a_number));
    version.store(set(version.load(), i * side.size + i, diagonal));
  });
  return stored_array(Type::real, shape, version.load(), context.new_buffer());
}

}  // namespace mote::ir
