#include "ir/predictions.hpp"

#include <fmt/format.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <mote/result.hpp>

namespace mote::ir {
namespace {

// Each element takes a site of its own.
constexpr std::int64_t longest_vector = 256;

// Adds the record before `next`. It takes the observation's predicate and indices, and then `element` if there is one.
void add_record(Program& program, const llvm::CallInst& observation, llvm::Instruction* next, std::string_view prefix,
                std::optional<std::int64_t> element = {}) {
  const Site& observed = program.sites[id_of(&observation)];
  Address address = element ? observed.address->element() : *observed.address;
  address.pieces[0].insert(0, prefix);

  llvm::LLVMContext& context = observation.getContext();
  llvm::Type* integer = llvm::Type::getInt64Ty(context);
  std::vector<llvm::Value*> operands(observation.arg_begin(),
                                     observation.arg_begin() + 2 + observed.address->indices.size());
  operands[0] = llvm::ConstantInt::get(operands[0]->getType(), program.sites.size());
  if (element) operands.push_back(llvm::ConstantInt::get(integer, *element));
  operands.push_back(llvm::ConstantInt::get(integer, 0));
  llvm::FunctionCallee record = program.ir.module->getOrInsertFunction("mote.record", observation.getFunctionType());
  describe_effects(*llvm::cast<llvm::Function>(record.getCallee()), Operation::record);
  llvm::CallInst::Create(record, operands, "", next->getIterator());

  program.sites.push_back({.operation = Operation::record,
                           .position = observed.position,
                           .address = std::move(address),
                           .variable = std::string(prefix),
                           .statement = observed.statement});
}

}  // namespace

void add_predictions(Program& program) {
  std::vector<llvm::CallInst*> observations;
  for (llvm::Instruction& instruction : llvm::instructions(program.model)) {
    if (operation_of(&instruction) != Operation::observe) continue;
    // A Stan program may state a prior as an observation of the parameter.
    if (program.language == ast::Language::stan && program.sites[id_of(&instruction)].data < 0) continue;
    observations.push_back(llvm::cast<llvm::CallInst>(&instruction));
  }
  if (observations.empty())
    throw Error("--predict needs data observed from a distribution, as in `y ~ Normal(m, s)`, and the model has none");
  for (llvm::CallInst* observation : observations) {
    const SiteCall call = decode_site(program, observation);
    const std::int64_t size = replica_size(call);
    if (size > longest_vector) {
      throw Error(
          program.sites[call.id].position.span,
          fmt::format("--predict can replicate a vector only if it has a fixed length of at most {}", longest_vector));
    }
    llvm::Instruction* next = observation->getNextNode();
    add_record(program, *observation, next, log_likelihood_prefix);
    for (std::int64_t k = 0; k < size; ++k)
      add_record(program, *observation, next, predicted_prefix,
                 std::holds_alternative<Vector>(call.outcome) ? std::optional(k) : std::nullopt);
  }
}

Prediction prediction_of(const Site& site) {
  if (site.operation != Operation::record) return Prediction::none;
  if (site.variable == log_likelihood_prefix) return Prediction::log_likelihood;
  return site.variable == predicted_prefix ? Prediction::replica : Prediction::none;
}

std::int64_t replica_size(const SiteCall& observation) {
  if (observation.law.family->improper) return 0;
  const auto* vector = std::get_if<Vector>(&observation.outcome);
  return vector == nullptr ? 1 : vector->size.constant().value_or(longest_vector + 1);
}

}  // namespace mote::ir
