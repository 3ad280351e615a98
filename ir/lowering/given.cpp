#include "ir/lowering/given.hpp"

#include <fmt/format.h>

#include <cmath>

#include "diagnostics/wording.hpp"
#include "ir/box.hpp"

namespace mote::ir {
namespace {

constexpr std::int64_t largest_table = std::int64_t{1} << 24;

struct Match {
  const Trace::value_type* entry;
  std::vector<std::int64_t> indices;
};

std::vector<Match> matches(const Context& context, const Address& address) {
  std::vector<Match> found;
  const Trace& given = context.options.given;
  for (auto entry = given.lower_bound(address.pieces[0]);
       entry != given.end() && entry->first.starts_with(address.pieces[0]); ++entry) {
    const auto indices = address.match(entry->first, context.program.dataset.get());
    bool reachable = indices.has_value();
    for (std::size_t i = 0; reachable && i < indices->size(); ++i) {
      const auto& range = address.indices[i].range;
      reachable = !range || (range->first <= (*indices)[i] && (*indices)[i] < range->second);
    }
    if (reachable) found.push_back({&*entry, *indices});
  }
  return found;
}

}  // namespace

bool may_be_given(const Context& context, const Address& address) { return !matches(context, address).empty(); }

Supplied given_value(Context& context, const Name& name, Type type, const Span& span) {
  Builder& builder = context.builder;
  const std::vector<Match> found = matches(context, name.address);
  if (found.empty()) return {builder.boolean(false), builder.zero(machine_of(type, builder))};
  Box box;
  for (const Match& match : found) {
    const auto& [address, value] = *match.entry;
    context.given_used.insert(address);
    if (std::isnan(value) || (type != Type::real && (value != std::floor(value) || std::abs(value) > 0x1p62))) {
      throw Error(span, fmt::format("`{}` takes {} here, but is given {}", address,
                                    type == Type::real ? "a number" : "an int", number_text(value)));
    }
    box.include(match.indices);
  }
  if (box.size() > largest_table) {
    throw Error(span, fmt::format("the given indices of `{}` span more than {} addresses", name.address.family(),
                                  largest_table));
  }
  std::vector<std::int64_t> present(box.size());
  std::vector<double> values(box.size());
  for (const Match& match : found) {
    present[box.slot(match.indices)] = 1;
    values[box.slot(match.indices)] = match.entry->second;
  }
  const Int slot = builder.integer(box.slot(name.values));
  const Value table = type == Type::real
                          ? context.literal_table(values)
                          : context.literal_table(std::vector<std::int64_t>(values.begin(), values.end()));
  const Bool listed =
      std::ssize(found) == box.size() ? Bool(true) : Int(get(context.literal_table(present), Machine::i64, slot)) != 0;
  return {builder.boolean(context.constants.fold(box.contains(name.values) && listed)),
          context.constants.fold(get(table, machine_of(type, builder), slot))};
}

void require_as_given(Context& context, const Name& name, Real value, const Span& span) {
  if (!may_be_given(context, name.address)) return;
  const Supplied given = given_value(context, name, Type::real, span);
  const Real wanted(widen(given.value.scalar(), Type::real));
  context.check(!given.present || abs(wanted - value) <= 1e-5 * abs(value), Hazard::missing_data, span,
                "this element is given as {}, but the free elements of the lower triangle make it {}; give those",
                {wanted, value}, &name);
}

}  // namespace mote::ir
