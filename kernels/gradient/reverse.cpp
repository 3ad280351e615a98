#include "kernels/gradient/reverse.hpp"

#include <llvm/IR/IRBuilder.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "ir/rewriter.hpp"
#include "kernels/gradient/activity.hpp"
#include "kernels/gradient/partials.hpp"

namespace mote::kernels {
namespace {

using ir::Bool;
using ir::Cell;
using ir::Int;
using ir::Machine;
using ir::Operation;
using ir::Real;
using ir::Value;

// Up to this many results of one math call are taped; beyond it, memory costs more than computing them again.
constexpr std::int64_t most_taped_math = 1024;
// Longer than any tape that fits in a particle, and short enough to multiply.
constexpr std::int64_t longest_tape = std::int64_t{1} << 30;
// A loop of unknown length inside another gets this many times the other's tape.
constexpr std::int64_t nested_room = 4;

std::optional<std::int64_t> constant_of(const llvm::Value* value) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(value);
  return known != nullptr ? std::optional(known->getSExtValue()) : std::nullopt;
}

// The number of iterations, if the test is `counter < limit` between constants.
std::optional<std::int64_t> length_of(const ir::Loop& loop) {
  const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(loop.condition);
  if (compare == nullptr || compare->getPredicate() != llvm::CmpInst::ICMP_SLT) return std::nullopt;
  for (const ir::Loop::Carried& carried : loop.carried) {
    const auto first = constant_of(carried.initial);
    const auto limit = constant_of(compare->getOperand(1));
    if (carried.counter && carried.phi == compare->getOperand(0) && first && limit) {
      return std::max<std::int64_t>(*limit - *first, 0);
    }
  }
  return std::nullopt;
}

// An element that every iteration reads is read once, so that its adjoint builds up in a register.
void hoist_fixed_reads(const ir::Region& region) {
  for (const ir::Node& node : region) {
    const auto* loop = std::get_if<ir::Loop>(&node);
    if (loop == nullptr || loop->carried.empty()) continue;
    llvm::PHINode* phi = loop->carried.front().phi;
    std::unordered_set<const llvm::BasicBlock*> earlier;
    for (const llvm::BasicBlock* block = phi->getParent()->getPrevNode(); block != nullptr;
         block = block->getPrevNode()) {
      earlier.insert(block);
    }
    for (const ir::Node& inner : loop->body) {
      auto* const* read = std::get_if<llvm::Instruction*>(&inner);
      if (read == nullptr || ir::operation_of(*read) != Operation::get || !constant_of((*read)->getOperand(1)))
        continue;
      const auto* handle = llvm::dyn_cast<llvm::Instruction>((*read)->getOperand(0));
      if (handle != nullptr && earlier.contains(handle->getParent())) {
        (*read)->moveBefore(phi->getParent()->getPrevNode()->getTerminator());
      }
    }
  }
}

// Where the forward sweep stands on the tapes: in which of at most `capacity` executions of the code at hand.
struct TapePlace {
  std::int64_t capacity = 1;
  Int position = 0;
  // Inside a loop of unknown length.
  bool guessed = false;
  // Where the outermost loop that is reversed afterwards begins, if there is one.
  std::optional<int> loop_begin;
};

// What the forward sweep leaves of an arm, or of a loop's iterations, for the reverse sweep.
struct Trail {
  TapePlace place;
  // Every value of one execution is at hand at the end of this block.
  llvm::BasicBlock* last = nullptr;
  // The position that a loop of unknown length began at.
  Int first;
};

// A piece of the function that is being reversed.
struct Scope {
  Extent extent;
  // Null if the forward sweep's own values are at hand.
  const Trail* trail = nullptr;
  Int position = 0;
  std::map<const llvm::Value*, Value> values;
  std::map<const llvm::Value*, Real> adjoints;
};

class Reverser : public ir::Rewriter {
 public:
  Reverser(ir::Builder& builder, const Differentiable& function, Value input, std::int64_t tape_room)
      : Rewriter(builder, function.builder.function()),
        activity_(region(), function.input.ir()),
        source_input_(function.input.ir()),
        input_(input),
        tape_room_(tape_room),
        out_of_tape_(builder, Machine::i1) {
    out_of_tape_.store(builder.boolean(false));
  }

  Derivative differentiate() && {
    for (const llvm::BasicBlock& block : *llvm::cast<llvm::Instruction>(source_input_)->getFunction()) {
      for (const llvm::Instruction& value : block) {
        if (ir::operation_of(&value) != Operation::array || (!activity_.active(&value) && &value != source_input_))
          continue;
        const Storage* storage = activity_.storage(&value);
        shadows_.try_emplace(storage, builder, &value == source_input_ ? Machine::f64 : storage->element, storage->size,
                             true);
      }
    }
    start_ = llvm::cast<llvm::Instruction>(out_of_tape_.load().ir());
    scopes_.push_back({activity_.extent(region())});
    run();
    reverse(region());
    return {outputs_, shadows_.at(activity_.storage(source_input_)).handle(), Bool(out_of_tape_.load())};
  }

 private:
  using Rewriter::rewrite;

  void rewrite(llvm::Instruction& instruction) override {
    const Operation operation = ir::operation_of(&instruction);
    if (operation == Operation::factor) return;
    if (operation == Operation::probe) return outputs_.push_back(translate(instruction.getOperand(2)));
    &instruction == source_input_ ? bind(&instruction, input_) : Rewriter::rewrite(instruction);
    if (operation == Operation::array || operation == Operation::set) {
      version_of(activity_.storage(&instruction)).store(translate(&instruction));
    }
  }

  void rewrite(const ir::Branch& branch) override {
    copy_branch(branch, Bool(translate(branch.condition)), [&](const ir::Region& arm) {
      rewrite(arm);
      trails_[&arm] = {place_, builder.llvm().GetInsertBlock()};
    });
  }

  void rewrite(const ir::Loop& loop) override {
    const Extent extent = activity_.extent(loop);
    if (!activity_.has_work(extent)) return Rewriter::rewrite(loop);
    const auto test = [&] {
      rewrite(loop.test);
      return Bool(translate(loop.condition));
    };
    if (!place_.loop_begin && activity_.independent(loop)) {
      return copy_loop(loop, test, [&] {
        rewrite(loop.body);
        within({extent}, [&] { reverse(loop.body); });
      });
    }

    // Each execution of the test has a position, so the last one has its own.
    const TapePlace outer = place_;
    const auto length = length_of(loop);
    const std::int64_t room = length ? *length + 1 : (outer.guessed ? nested_room : tape_room_);
    Trail trail{{.capacity = std::min(outer.capacity * std::min(room, longest_tape), longest_tape),
                 .guessed = outer.guessed || !length,
                 .loop_begin = outer.loop_begin.value_or(extent.begin)}};
    // A loop of unknown length goes on from where its last execution ended, until the reverse sweep winds it back.
    const Cell position = positions_.try_emplace(&loop, builder, Machine::i64).first->second;
    if (length) position.store(builder.integer(outer.position * room));
    trail.first = Int(position.load());
    const auto placed_test = [&] {
      trail.place.position = Int(position.load());
      position.store(trail.place.position + 1);
      place_ = trail.place;
      return test();
    };
    copy_loop(loop, placed_test, [&] {
      rewrite(loop.body);
      trail.last = builder.llvm().GetInsertBlock();
    });
    place_ = outer;
    trails_[&loop] = trail;
  }

  const Cell& version_of(const Storage* storage) {
    return versions_.try_emplace(storage, builder, Machine::pointer).first->second;
  }

  void within(Scope scope, const ir::Builder::Body& body) {
    scopes_.push_back(std::move(scope));
    body();
    scopes_.pop_back();
  }

  // The innermost open scope that the value is made in.
  [[nodiscard]] std::size_t home_of(const llvm::Value* value) const {
    std::size_t home = scopes_.size() - 1;
    while (!scopes_[home].extent.contains(activity_.order(value))) --home;
    return home;
  }

  // Brings a value of the forward sweep to the same execution of the scope in the reverse sweep.
  Value recall(Value forward, const Scope& scope) {
    if (scope.trail == nullptr || !llvm::isa<llvm::Instruction>(forward.ir())) return forward;
    const TapePlace& place = scope.trail->place;
    llvm::IRBuilderBase& emitter = builder.llvm();
    const auto at = [&](llvm::Instruction* next, const ir::Builder::Body& body) {
      const llvm::IRBuilderBase::InsertPointGuard back(emitter);
      emitter.SetInsertPoint(next);
      body();
    };
    if (!place.loop_begin) {
      const Cell cell(builder, forward.type());
      at(scope.trail->last->getTerminator(), [&] { cell.store(forward); });
      return cell.load();
    }
    std::optional<ir::Buffer> tape;
    at(start_, [&] { tape.emplace(builder, forward.type(), std::max<std::int64_t>(place.capacity, 1)); });
    at(scope.trail->last->getTerminator(), [&] {
      tape->set(place.position, forward);
      if (place.guessed) out_of_tape_.store(Bool(out_of_tape_.load()) || place.position >= place.capacity);
    });
    return tape->get(scope.position);
  }

  Value recompute(llvm::Instruction& instruction, const Scope& home) {
    const Operation operation = ir::operation_of(&instruction);
    const TapePlace& place = home.trail->place;
    if (operation == Operation::get) {
      const Storage* storage = activity_.storage(instruction.getOperand(0));
      if (storage == nullptr || storage->last_write >= place.loop_begin.value_or(0)) {
        return recall(translate(&instruction), home);
      }
      const Value handle = storage->last_write < 0 ? view_of(*storage->origin) : version_of(storage).load();
      return get(handle, storage->element, Int(primal(instruction.getOperand(1))));
    }
    const bool costly =
        operation == Operation::math && activity_.active(&instruction) && place.capacity <= most_taped_math;
    if (costly || !place.loop_begin || operation == Operation::any || llvm::isa<llvm::PHINode>(instruction)) {
      return recall(translate(&instruction), home);
    }
    return copy(instruction, operands_from(instruction, [&](llvm::Value* operand) { return primal(operand); }));
  }

  static std::vector<Value> operands_from(llvm::Instruction& instruction,
                                          const std::function<Value(llvm::Value*)>& each) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    std::vector<Value> operands(call != nullptr ? call->arg_size() : instruction.getNumOperands());
    for (unsigned i = 0; i < operands.size(); ++i) operands[i] = each(instruction.getOperand(i));
    return operands;
  }

  // A view follows from the launch's arguments, so it can be made again anywhere.
  Value view_of(llvm::Value& part) {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(&part);
    if (instruction == nullptr) return translate(&part);
    return copy(*instruction, operands_from(*instruction, [&](llvm::Value* operand) { return view_of(*operand); }));
  }

  // What a scalar was in the execution that is being reversed.
  Value primal(llvm::Value* value) {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (instruction == nullptr || llvm::isa<llvm::Constant>(translate(value).ir())) return translate(value);
    const std::size_t home = home_of(value);
    if (scopes_[home].trail == nullptr) return translate(value);
    for (const Scope& scope : scopes_ | std::views::drop(home)) {
      if (const auto known = scope.values.find(value); known != scope.values.end()) return known->second;
    }
    const Value found = recompute(*instruction, scopes_[home]);
    return scopes_.back().values[value] = found;
  }

  // Adds adjoint * partial to the adjoint of `value`.
  void accumulate(const llvm::Value* value, Real adjoint, Real partial = 1) {
    if (!activity_.active(value) || partial.constant() == 0) return;
    const auto added = [&](std::optional<Real> sum) {
      if (partial.constant() == 1) return sum ? *sum + adjoint : adjoint;
      const Real raw = sum ? fma(adjoint, partial, *sum) : adjoint * partial;
      return std::isfinite(partial.constant().value_or(ir::infinity)) ? raw
                                                                      : select(adjoint == 0, sum.value_or(0), raw);
    };
    if (home_of(value) + 1 < scopes_.size()) {
      const Cell& cell = sums_.try_emplace(value, builder, adjoint.type()).first->second;
      return cell.store(added(Real(cell.load())));
    }
    const auto [entry, fresh] = scopes_.back().adjoints.try_emplace(value);
    entry->second = added(fresh ? std::nullopt : std::optional(entry->second));
  }

  // The whole adjoint of a value, which is zero again for its next execution.
  std::optional<Real> take(const llvm::Value* value) {
    std::optional<Real> adjoint;
    if (auto entry = scopes_.back().adjoints.extract(value)) adjoint = entry.mapped();
    if (const auto sum = sums_.find(value); sum != sums_.end()) {
      const Real rest(sum->second.load());
      sum->second.store(builder.zero(rest.type()));
      adjoint = adjoint ? *adjoint + rest : rest;
    }
    return adjoint;
  }

  void reverse(const ir::Region& region) {
    for (const ir::Node& node : region | std::views::reverse) {
      if (const auto* branch = std::get_if<ir::Branch>(&node)) {
        reverse(*branch);
      } else if (const auto* loop = std::get_if<ir::Loop>(&node)) {
        if (trails_.contains(loop)) reverse(*loop);
      } else if (llvm::Instruction* instruction = std::get<llvm::Instruction*>(node); needed(instruction)) {
        instruction->getType()->isPointerTy() ? reverse_write(*instruction) : reverse(*instruction);
      }
    }
  }

  void reverse_write(llvm::Instruction& write) {
    if (!activity_.active(&write) || &write == source_input_) return;
    const Storage* storage = activity_.storage(&write);
    const ir::Buffer& shadow = shadows_.at(storage);
    const Value zero = builder.zero(storage->element);
    if (ir::operation_of(&write) == Operation::set) {
      const Int index(primal(write.getOperand(1)));
      const Bool on(primal(write.getOperand(3)));
      accumulate(write.getOperand(2), select(on, Real(shadow.get(index)), Real(zero)));
      builder.masked(on, [&] { shadow.set(index, zero); });
    } else if (ir::operation_of(&write) == Operation::array && constant_of(write.getOperand(2)) != 0 &&
               scopes_.size() > 1) {
      builder.for_range(0, storage->size, [&](Int i) { shadow.set(i, zero); });
    }
  }

  void reverse(llvm::Instruction& instruction) {
    const auto operand = [&](unsigned i) { return instruction.getOperand(i); };
    const Operation operation = ir::operation_of(&instruction);
    if (operation == Operation::factor && activity_.active(operand(2))) {
      return accumulate(operand(2), select(Bool(primal(operand(1))), Real(primal(operand(3))), 0));
    }
    const std::optional<Real> adjoint = take(&instruction);
    if (!adjoint) return;
    if (operation == Operation::get) {
      const ir::Buffer& shadow = shadows_.at(activity_.storage(operand(0)));
      const Int index(primal(operand(1)));
      shadow.set(index, Real(shadow.get(index)) + *adjoint);
    } else if (llvm::isa<llvm::SelectInst>(instruction)) {
      const Bool condition(primal(operand(0)));
      accumulate(operand(1), select(condition, *adjoint, 0));
      accumulate(operand(2), select(condition, 0, *adjoint));
    } else if (llvm::isa<llvm::CastInst>(instruction)) {
      accumulate(operand(0), builder.real(*adjoint, ir::machine_of(operand(0)->getType())));
    } else {
      const std::vector<Real> partials = partials_of(
          instruction, [&](llvm::Value* value) { return activity_.active(value); },
          [&](llvm::Value* value) { return Real(primal(value)); });
      for (unsigned i = 0; i < partials.size(); ++i) accumulate(operand(i), *adjoint, partials[i]);
    }
  }

  void reverse(const ir::Branch& branch) {
    std::vector<std::pair<const ir::Branch::Merged*, Real>> adjoints;
    for (const ir::Branch::Merged& merged : branch.merged) {
      if (const auto adjoint = take(merged.phi)) adjoints.emplace_back(&merged, *adjoint);
    }
    const auto works = [&](const ir::Region& arm) {
      return trails_.contains(&arm) && activity_.has_work(activity_.extent(arm));
    };
    if (adjoints.empty() && !works(branch.then) && !works(branch.otherwise)) return;
    const Bool condition(primal(branch.condition));
    const auto side_of = [&](const ir::Region& arm, llvm::Value* ir::Branch::Merged::* side) {
      return [&, side] {
        const auto body = [&] {
          for (const auto& [merged, adjoint] : adjoints) accumulate(merged->*side, adjoint);
          if (works(arm)) reverse(arm);
        };
        if (condition.constant()) return body();
        within({activity_.extent(arm), works(arm) ? &trails_.at(&arm) : nullptr, position_}, body);
      };
    };
    builder.branch(condition, side_of(branch.then, &ir::Branch::Merged::then),
                   side_of(branch.otherwise, &ir::Branch::Merged::otherwise));
  }

  void reverse(const ir::Loop& loop) {
    const Trail& trail = trails_.at(&loop);
    std::vector<std::pair<const ir::Loop::Carried*, Cell>> carries;
    for (const ir::Loop::Carried& carried : loop.carried) {
      const Machine type = ir::machine_of(carried.phi->getType());
      if (type != Machine::pointer && needed(carried.phi) && activity_.active(carried.phi)) {
        carries.emplace_back(&carried, Cell(builder, type));
      }
    }
    const auto reverse_test = [&] {
      reverse(loop.test);
      for (const auto& [carried, cell] : carries)
        cell.store(take(carried->phi).value_or(Real(builder.zero(cell.type()))));
    };
    const Int outer = position_;
    const auto length = length_of(loop);
    const Int first = length ? outer * (*length + 1) : Int(recall(trail.first, scopes_.back()));
    const auto reverse_iteration = [&](Int iteration) {
      position_ = first + iteration;
      Scope scope{activity_.extent(loop), &trail, position_};
      for (const ir::Loop::Carried& carried : loop.carried) {
        if (carried.counter && needed(carried.phi))
          scope.values[carried.phi] = Int(primal(carried.initial)) + iteration;
      }
      within(std::move(scope), [&] {
        for (const auto& [carried, cell] : carries) accumulate(carried->next, Real(cell.load()));
        reverse(loop.body);
        reverse_test();
      });
    };
    const Cell& position = positions_.at(&loop);
    const auto wind_back = [&] {
      position.store(Int(position.load()) - 1);
      return Int(position.load());
    };

    position_ = length ? first + *length : wind_back();
    reverse_test();
    if (length) {
      builder.for_range(0, *length, [&](Int step) { reverse_iteration((*length - 1) - step); });
    } else {
      builder.loop([&] { return Int(position.load()) > first; }, [&] { reverse_iteration(wind_back() - first); });
    }
    position_ = outer;
    for (const auto& [carried, cell] : carries) accumulate(carried->initial, Real(cell.load()));
  }

  Activity activity_;
  const llvm::Value* source_input_;
  Value input_;
  std::int64_t tape_room_;
  Cell out_of_tape_;
  // Tapes are made before this.
  llvm::Instruction* start_ = nullptr;
  std::vector<Value> outputs_;

  TapePlace place_;
  // By arm or loop.
  std::map<const void*, Trail> trails_;
  std::map<const ir::Loop*, Cell> positions_;
  std::map<const Storage*, Cell> versions_;

  std::deque<Scope> scopes_;
  // The reverse sweep's place on the tapes.
  Int position_ = 0;
  std::map<const Storage*, ir::Buffer> shadows_;
  // What inner scopes have added to the adjoints of outer values.
  std::map<const llvm::Value*, Cell> sums_;
};

}  // namespace

void add_term(Real value, Real weight) {
  if (value.constant()) return;
  ir::Builder& builder = value.builder();
  builder.call(Operation::factor, Machine::none,
               {builder.id(0), builder.predicate(), value, builder.real(weight, value.type())});
}

Real held_constant(Real value) { return value.constant() ? value : from_bits(bits_of(value)); }

Derivative differentiate(ir::Builder& builder, const Differentiable& function, Value input, std::int64_t tape_room) {
  ir::Builder& source = function.builder;
  for (const Value& output : function.outputs) {
    source.call(Operation::probe, Machine::none, {source.id(0), source.boolean(true), output});
  }
  hoist_fixed_reads(ir::region_of(source.finish()));
  return Reverser(builder, function, input, tape_room).differentiate();
}

}  // namespace mote::kernels
