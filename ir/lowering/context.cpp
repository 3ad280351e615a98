#include "ir/lowering/context.hpp"

#include <fmt/format.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Metadata.h>

#include <algorithm>

namespace mote::ir {
namespace {

constexpr int deepest_nesting = 2500;
constexpr std::int64_t most_steps = 1'000'000;
constexpr std::size_t heaviest_term = 20'000;

}  // namespace

Context::Context(Program& program, const LowerOptions& options, bool in_guide)
    : program(program),
      options(options),
      builder(*program.ir.module, in_guide ? "guide" : "model", Control::branching, options.precision),
      constants(program),
      rejects(options.rejects),
      position_{.in_guide = in_guide} {}

Position Context::position(const Span& span) const {
  Position here = position_;
  here.span = span;
  return here;
}

int Context::add_construct(Construct::Kind kind, const Span& span, const Span& condition) {
  program.constructs.push_back({kind, position(span), condition});
  return static_cast<int>(program.constructs.size()) - 1;
}

Bool Context::test(int construct, Bool condition) {
  return Bool(builder.call(Operation::test, Machine::i1, {builder.id(construct), builder.boolean(condition)}));
}

void Context::within(int construct, bool otherwise, const Builder::Body& body) {
  const Position outer = position_;
  position_.construct = construct;
  position_.otherwise = otherwise;
  body();
  position_ = outer;
}

int Context::add_site(Site site, const Span& span) {
  site.position = position(span);
  site.statement = statement;
  program.sites.push_back(std::move(site));
  return static_cast<int>(program.sites.size()) - 1;
}

void Context::check(Bool holds, Hazard hazard, const Span& span, std::string message, std::vector<Value> details,
                    const Name* name) {
  if (constants.fold(holds).constant() == true) return;
  if (rejects && hazard == Hazard::invalid_parameter) return condition(holds, span);
  if (intact && hazard == Hazard::invalid_parameter) return intact->store(Bool(intact->load()) && holds);
  if (intact && hazard != Hazard::iteration_limit) holds = holds || !Bool(intact->load());
  Site site{.operation = Operation::check, .hazard = hazard, .message = std::move(message)};
  SiteCall call{.value = builder.boolean(holds), .details = std::move(details)};
  if (name != nullptr) {
    site.address = name->address;
    call.indices = name->values;
  }
  call.id = add_site(std::move(site), span);
  emit_site(builder, Operation::check, call);
}

void Context::condition(Bool holds, const Span& span) {
  emit_site(builder, Operation::condition,
            {.id = add_site({.operation = Operation::condition}, span), .value = builder.boolean(holds)});
}

void Context::check_data(Bool holds, Hazard hazard, int declaration, const Span& span, std::string message,
                         std::vector<Value> details, const Name* name) {
  const std::size_t before = program.sites.size();
  check(holds, hazard, span, std::move(message), std::move(details), name);
  if (program.sites.size() > before) program.sites.back().data = declaration;
}

Term Context::define(const std::string& variable, const Span& span, const Term& value) {
  if (value.weight() > heaviest_term) {
    throw Error(span, fmt::format("`{}` is built from more than {} parts", variable, heaviest_term));
  }
  const Value id = builder.id(static_cast<int>(program.definitions.size()));
  program.definitions.push_back({variable, position(span)});
  steps_ += static_cast<std::int64_t>(value.weight());
  return map_leaves(value, [&](Value leaf) {
    const Value defined = builder.call(Operation::def, leaf.type(), {id, builder.boolean(true), leaf});
    // Folding now keeps later folds from recursing down a long chain of assignments.
    constants.fold(defined);
    return defined;
  });
}

Value Context::locate(Value value, const Span& span) {
  if (auto* instruction = llvm::dyn_cast<llvm::Instruction>(value.ir())) {
    const auto offset = [&](std::uint32_t at) {
      return llvm::ConstantAsMetadata::get(llvm::cast<llvm::Constant>(value.builder().id(static_cast<int>(at)).ir()));
    };
    instruction->setMetadata("mote.span",
                             llvm::MDNode::get(instruction->getContext(), {offset(span.begin), offset(span.end)}));
  }
  return value;
}

const DataArray* Context::data_array(int declaration) const {
  if (!program.dataset) return nullptr;
  const auto& arrays = program.dataset->arrays;
  const auto found = std::ranges::find(arrays, program.declarations[declaration].name, &DataArray::name);
  return found == arrays.end() ? nullptr : &*found;
}

Value Context::add_table(Table table, Int size) {
  program.tables.push_back(std::move(table));
  const int id = static_cast<int>(program.tables.size()) - 1;
  return builder.call(Operation::table, Machine::pointer, {builder.id(id), builder.integer(size)});
}

Value Context::data_table(int declaration, Table::Kind kind, Int size) {
  const auto found = std::ranges::find_if(
      program.tables, [&](const Table& table) { return table.data == declaration && table.kind == kind; });
  if (found != program.tables.end()) {
    const auto id = static_cast<int>(found - program.tables.begin());
    return builder.call(Operation::table, Machine::pointer, {builder.id(id), builder.integer(size)});
  }
  Table table{.kind = kind, .data = declaration, .type = Type::boolean};
  if (kind == Table::Kind::values) table.type = program.declarations[declaration].type();
  if (kind == Table::Kind::row_starts) table.type = Type::integer;
  if (const DataArray* array = data_array(declaration)) {
    if (array->ring > 0) {
      table.ring = array->ring;
    } else if (kind == Table::Kind::missing) {
      table.integers = std::make_shared<std::vector<std::int64_t>>(array->missing.begin(), array->missing.end());
    } else if (table.type == Type::real) {
      table.reals = {program.dataset, &array->reals};
    } else {
      table.integers = {program.dataset, kind == Table::Kind::values ? &array->integers : &array->row_starts};
    }
  }
  return add_table(std::move(table), size);
}

Value Context::literal_table(std::vector<double> values) {
  const Int size = values.size();
  return add_table({.kind = Table::Kind::literal, .reals = std::make_shared<std::vector<double>>(std::move(values))},
                   size);
}

Value Context::literal_table(std::vector<std::int64_t> values) {
  const Int size = values.size();
  return add_table({.kind = Table::Kind::literal,
                    .type = Type::integer,
                    .integers = std::make_shared<std::vector<std::int64_t>>(std::move(values))},
                   size);
}

Context::Step::Step(Context& context, const Span& span) : context_(context) {
  if (context.depth_ >= deepest_nesting) {
    throw Error(span, fmt::format("expressions, blocks and calls nest more than {} deep here", deepest_nesting));
  }
  if (++context.steps_ > most_steps) {
    throw Error(span,
                fmt::format("with its calls expanded, the model has more than {} operations; use a loop", most_steps));
  }
  ++context.depth_;
}

std::string literally(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return escaped;
}

}  // namespace mote::ir
