#include "ir/program.hpp"

#include <fmt/format.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <mote/suggestion.hpp>

namespace mote::ir {
namespace {

using Change = std::function<Value(Value)>;

Vector map_vector(const Vector& vector, const Change& change) {
  const Value handle = change(vector.handle);
  const Int offset(change(vector.offset));
  return {handle, offset, Int(change(vector.size))};
}

template <class T>
T emitted(Builder& builder, T value) {
  if (value.emitted()) return value;
  if constexpr (std::same_as<T, Int>) {
    return builder.integer(value);
  } else {
    return builder.real(value);
  }
}

void append(std::vector<Value>& operands, const std::vector<Value>& more) {
  operands.insert(operands.end(), more.begin(), more.end());
}

bool has_law(Operation operation) { return operation == Operation::draw || operation == Operation::observe; }

}  // namespace

Error unknown_address(const Program& program, const std::string& address) {
  std::vector<std::string> known;
  for (const Site& site : program.sites) {
    if (!has_law(site.operation) || !site.address) continue;
    const Domain domain = domain_of(site.law);
    const Address example =
        domain == Domain::real || domain == Domain::integer ? *site.address : site.address->element();
    std::vector<std::int64_t> first;
    for (const AddressIndex& index : example.indices) first.push_back(index.range ? index.range->first : 0);
    known.push_back(example.text(first, program.dataset.get()));
  }
  return Error("`" + address + "` is given, but the model has no such address" + suggestion(address, known));
}

Law map_operands(const Law& law, const Change& change) {
  Law mapped = law;
  for (Argument& argument : mapped.arguments) {
    if (auto* real = std::get_if<Real>(&argument)) *real = Real(change(*real));
    if (auto* integer = std::get_if<Int>(&argument)) *integer = Int(change(*integer));
    if (auto* vector = std::get_if<Vector>(&argument)) *vector = map_vector(*vector, change);
    if (auto* laws = std::get_if<std::vector<Law>>(&argument)) {
      for (Law& inner : *laws) inner = map_operands(inner, change);
    }
  }
  return mapped;
}

std::vector<Value> operands_of(const Law& law) {
  std::vector<Value> operands;
  map_operands(law, [&](Value operand) { return operands.emplace_back(operand); });
  return operands;
}

const Site* improper_draw(const Program& program) {
  const auto found = std::ranges::find_if(program.sites, [](const Site& site) {
    return site.operation == Operation::draw && (site.proposal ? *site.proposal : site.law).family->improper;
  });
  return found == program.sites.end() ? nullptr : &*found;
}

void require_proper(const Program& program, std::string_view method) {
  if (const Site* site = improper_draw(program)) {
    throw Error(site->position.span,
                fmt::format("this has no proper prior for {} to draw from; use --method temper", method));
  }
}

Value emit_site(Builder& builder, Operation operation, const SiteCall& call, Machine result) {
  std::vector<Value> operands{builder.id(call.id), builder.predicate()};
  for (const Int& index : call.indices) operands.push_back(builder.integer(index));
  if (has_law(operation)) {
    append(operands, operands_of(call.law));
    if (call.proposal) append(operands, operands_of(*call.proposal));
    append(operands, {emitted(builder, call.bounds.low), emitted(builder, call.bounds.high)});
  } else {
    operands.push_back(call.value);
    append(operands, call.details);
  }
  if (operation == Operation::observe) {
    if (const auto* vector = std::get_if<Vector>(&call.outcome))
      append(operands, {vector->handle, vector->offset, vector->size});
    if (const auto* real = std::get_if<Real>(&call.outcome)) operands.push_back(emitted(builder, *real));
    if (const auto* integer = std::get_if<Int>(&call.outcome)) operands.push_back(emitted(builder, *integer));
  }
  return builder.call(operation, result, operands);
}

SiteCall decode_site(const Program& program, const llvm::Value* call,
                     const std::function<Value(llvm::Value*)>& translate) {
  const auto& instruction = *llvm::cast<llvm::CallInst>(call);
  const Operation operation = operation_of(call);
  unsigned position = 1;
  const auto next = [&](Value /*layout*/ = {}) { return translate(instruction.getArgOperand(position++)); };

  SiteCall decoded{.id = id_of(call), .predicate = Bool(next())};
  const Site& site = program.sites[decoded.id];
  if (site.address && operation != Operation::support) {
    while (decoded.indices.size() < site.address->indices.size()) decoded.indices.emplace_back(next());
  }
  if (!has_law(operation)) {
    decoded.value = next();
    while (position < instruction.arg_size()) decoded.details.push_back(next());
    return decoded;
  }
  decoded.law = map_operands(site.law, next);
  if (site.proposal) decoded.proposal = map_operands(*site.proposal, next);
  decoded.bounds.low = Real(next());
  decoded.bounds.high = Real(next());
  if (operation == Operation::observe) {
    const Machine type = machine_of(instruction.getArgOperand(position)->getType());
    if (type == Machine::pointer) {
      decoded.outcome = map_vector({}, next);
    } else if (type == Machine::i64) {
      decoded.outcome = Int(next());
    } else {
      decoded.outcome = Real(next());
    }
  }
  return decoded;
}

}  // namespace mote::ir
