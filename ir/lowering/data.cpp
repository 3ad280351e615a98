#include "ir/lowering/data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ir/lowering/arrays.hpp"
#include "ir/math.hpp"

namespace mote::ir {
namespace {

// Stands for the length of the longest ragged row when there is no data.
constexpr std::int64_t any_length = std::int64_t{1} << 40;

void require_single(const DataArray& array, const Span& span) {
  const auto huge = std::ranges::find_if(
      array.reals, [](double x) { return std::isfinite(x) && std::abs(x) > std::numeric_limits<float>::max(); });
  if (huge != array.reals.end())
    throw Error(span, fmt::format("`{}` holds {}, which is too large for --precision f32", array.name, *huge));
}

class Declarer {
 public:
  explicit Declarer(Context& context) : context_(context), builder_(context.builder) {}

  DataTerms run() {
    const auto& declarations = context_.program.declarations;
    terms_.arrays.resize(declarations.size());
    // Scalars come first, because the sizes of arrays may name them.
    for (const bool scalars : {true, false}) {
      for (std::size_t i = 0; i < declarations.size(); ++i) {
        if (declarations[i].sizes.empty() == scalars) declare(static_cast<int>(i));
      }
    }
    if (context_.program.dataset) {
      for (const auto& [name, size] : context_.program.dataset->sizes) terms_.sizes[name] = builder_.integer(size);
    }
    return std::move(terms_);
  }

 private:
  void declare(int index) {
    const DataDeclaration& declaration = context_.program.declarations[index];
    const DataArray* array = context_.data_array(index);
    if (array == nullptr && (declaration.implicit || context_.program.dataset)) return;
    Shape shape;
    Int count = 1;
    for (std::size_t d = 0; d < declaration.sizes.size(); ++d) {
      const Formula& size = declaration.sizes[d];
      shape.push_back(fixed_extent(array != nullptr ? builder_.integer(array->shape[d]) : symbolic(size), size.name));
      count = count * shape.back().size;
    }
    if (array == nullptr && !declaration.label_count.empty()) named(declaration.label_count);
    if (declaration.ragged) {
      shape.push_back(fixed_extent(builder_.integer(array != nullptr ? array->shape[1] : any_length)));
      count = any_length;
    }
    if (array != nullptr && builder_.real_type() == Machine::f32) require_single(*array, declaration.span);
    if (array != nullptr && array->ring == 0) count = array->size();
    const Value handle = context_.data_table(index, Table::Kind::values, count);
    terms_.arrays[index] = {
        ArrayForm{.type = declaration.type(), .shape = shape, .data = index, .ragged = declaration.ragged},
        {handle, builder_.integer(0)}};
  }

  Int named(const std::string& name) {
    const auto& declarations = context_.program.declarations;
    const auto data = std::ranges::find(declarations, name, &DataDeclaration::name);
    const auto [entry, added] = (data == declarations.end() ? terms_.sizes : scalars_).try_emplace(name);
    if (!added) return entry->second;
    if (data != declarations.end()) {
      const Term& scalar = terms_.arrays[data - declarations.begin()];
      if (!scalar.is_array() || scalar.rank() > 0 || scalar.type() == Type::real) {
        throw Error(data->span, "`" + name + "` is used as a size, so it must be a single int");
      }
      return entry->second = Int(widen(element(context_, scalar, {}, data->span), Type::integer));
    }
    auto& symbols = context_.program.sizes;
    const auto id = std::ranges::find(symbols, name) - symbols.begin();
    if (id == std::ssize(symbols)) symbols.push_back(name);
    return entry->second = Int(builder_.call(Operation::size, Machine::i64, {builder_.id(static_cast<int>(id))}));
  }

  Int symbolic(const Formula& formula) {
    if (formula.kind == Formula::Kind::number) return to_int(builder_.real(formula.number, Machine::f64));
    if (formula.kind == Formula::Kind::name) return named(formula.name);
    const Int a = symbolic(formula.operands[0]);
    const Int b = symbolic(formula.operands[1]);
    if (formula.kind == Formula::Kind::add) return a + b;
    if (formula.kind == Formula::Kind::subtract) return a - b;
    return formula.kind == Formula::Kind::multiply ? a * b : floor_divide(a, b);
  }

  Context& context_;
  Builder& builder_;
  DataTerms terms_;
  std::map<std::string, Int> scalars_;
};

bool has_missing(const Context& context, int declaration) {
  const DataArray* array = context.data_array(declaration);
  return array != nullptr && !array->missing.empty();
}

}  // namespace

DataTerms declare_data(Context& context) { return Declarer(context).run(); }

Bool is_missing(Context& context, int declaration, Int flat) {
  if (!has_missing(context, declaration)) return context.builder.boolean(false);
  const Value flags =
      context.data_table(declaration, Table::Kind::missing, context.data_array(declaration)->missing.size());
  return context.constants.fold(Int(get(flags, Machine::i64, flat)) != 0);
}

Value stored_data(Context& context, int declaration, Value handle, Int flat) {
  const Type type = context.program.declarations[declaration].type();
  const Value value = get(handle, machine_of(std::max(type, Type::integer), context.builder), flat);
  return type == Type::boolean ? Int(value) != 0 : value;
}

Value read_data(Context& context, int declaration, Value handle, Int flat, const Span& span) {
  context.check_data(!is_missing(context, declaration, flat), Hazard::missing_data, declaration, span,
                     "is missing, and only the left side of `~` may be", {context.builder.integer(flat)});
  return stored_data(context, declaration, handle, flat);
}

bool reads_missing_data(Context& context, const Term& term) {
  if (term.is_array() && term.array().data >= 0) return has_missing(context, term.array().data);
  return std::ranges::any_of(term.parts(), [&](const Term& part) { return reads_missing_data(context, part); });
}

Term ragged_row(Context& context, const Term& rows, Int row) {
  ArrayForm form = rows.array();
  const Value starts = context.data_table(form.data, Table::Kind::row_starts, form.shape[0].size + 1);
  const Int start(get(starts, Machine::i64, row));
  const Int length = context.constants.fold(Int(get(starts, Machine::i64, row + 1)) - start);
  form.shape = {{length, length.constant() ? length : form.shape[1].capacity, {}}};
  form.ragged = false;
  return {std::move(form), {rows[0], start}};
}

KnownElements known_elements(Context& context, const Term& array) {
  if (!array.array().stored() || reads_missing_data(context, array)) return {};
  const llvm::Value* handle = Constants::source_of(array[0].scalar()).ir();
  const std::int64_t offset = context.constants.fold(Int(array[1].scalar())).constant().value_or(-1);
  const bool fixed =
      std::ranges::all_of(array.shape(), [](const Extent& extent) { return extent.size.constant().has_value(); });
  const std::int64_t size = capacity_of(array.shape()).value_or(0);
  if (operation_of(handle) != Operation::table || offset < 0 || !fixed || size == 0) return {};
  const Table& table = context.program.tables[id_of(handle)];
  if (static_cast<std::size_t>(offset + size) > table.size()) return {};
  if (table.integers) return {.integers = std::span(*table.integers).subspan(offset, size)};
  return {.reals = std::span(*table.reals).subspan(offset, size)};
}

}  // namespace mote::ir
