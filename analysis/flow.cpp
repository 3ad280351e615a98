#include "analysis/flow.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include <map>

#include "ir/hints.hpp"
#include "ir/math.hpp"
#include "ir/region.hpp"

namespace mote::analysis {
namespace {

using ir::Operation;
using llvm::CmpInst;
using llvm::Instruction;

Kind kind_of(const llvm::Type* type) {
  // An i32 is the id of a site or an assignment.
  if (type->isIntegerTy(32)) return Kind::nothing;
  if (type->isIntegerTy()) return type->isIntegerTy(1) ? Kind::boolean : Kind::integer;
  if (type->isFloatingPointTy()) return Kind::real;
  return type->isPointerTy() ? Kind::array : Kind::nothing;
}

Op math_operator(std::string_view name) {
  static const std::map<std::string_view, Op> operators{
      {"exp", Op::exp},       {"expm1", Op::expm1}, {"log", Op::log},         {"log1p", Op::log1p},
      {"pow", Op::power},     {"power", Op::power}, {"sin", Op::sin},         {"cos", Op::cos},
      {"tan", Op::tan},       {"atan2", Op::atan2}, {"tanh", Op::tanh},       {"erf", Op::erf},
      {"lgamma", Op::lgamma}, {"logit", Op::logit}, {"sigmoid", Op::sigmoid}, {"softplus", Op::softplus},
      {"min", Op::min},       {"max", Op::max},     {"modulo", Op::modulo},   {"floor_divide", Op::floor_divide}};
  if (name.ends_with("_fits")) return Op::fits;
  const auto found = operators.find(name);
  return found != operators.end() ? found->second : Op::opaque;
}

Op intrinsic_operator(llvm::Intrinsic::ID id) {
  switch (id) {
    case llvm::Intrinsic::sqrt: return Op::sqrt;
    case llvm::Intrinsic::fabs:
    case llvm::Intrinsic::abs: return Op::abs;
    case llvm::Intrinsic::fma: return Op::fma;
    case llvm::Intrinsic::smin: return Op::min;
    case llvm::Intrinsic::smax: return Op::max;
    case llvm::Intrinsic::floor: return Op::floor;
    case llvm::Intrinsic::ceil: return Op::ceil;
    case llvm::Intrinsic::rint: return Op::round;
    case llvm::Intrinsic::copysign: return Op::copysign;
    case llvm::Intrinsic::fptosi_sat: return Op::truncate;
    default: return Op::opaque;
  }
}

Op plain_operator(const Instruction& instruction) {
  const bool logical = instruction.getType()->isIntegerTy(1);
  switch (instruction.getOpcode()) {
    case Instruction::Add:
    case Instruction::FAdd: return Op::add;
    case Instruction::Sub:
    case Instruction::FSub: return Op::subtract;
    case Instruction::Mul:
    case Instruction::FMul: return Op::multiply;
    case Instruction::FDiv: return Op::divide;
    case Instruction::SDiv: return Op::quotient;
    case Instruction::FNeg: return Op::negate;
    case Instruction::And: return logical ? Op::both : Op::opaque;
    case Instruction::Or: return logical ? Op::either : Op::opaque;
    case Instruction::Select: return Op::select;
    case Instruction::SExt:
    case Instruction::SIToFP:
    case Instruction::FPExt:
    case Instruction::FPTrunc: return Op::copy;
    case Instruction::ZExt: return instruction.getOperand(0)->getType()->isIntegerTy(1) ? Op::copy : Op::opaque;
    default: return Op::opaque;
  }
}

// The relation that a comparison tests, or whose negation it tests.
std::pair<Op, bool> relation_of(CmpInst::Predicate predicate) {
  switch (predicate) {
    case CmpInst::ICMP_EQ:
    case CmpInst::FCMP_OEQ: return {Op::equal, false};
    case CmpInst::ICMP_NE:
    case CmpInst::FCMP_UNE: return {Op::equal, true};
    case CmpInst::ICMP_SLT:
    case CmpInst::FCMP_OLT: return {Op::less, false};
    case CmpInst::ICMP_SLE:
    case CmpInst::FCMP_OLE: return {Op::less_equal, false};
    case CmpInst::ICMP_ULT: return {Op::unsigned_less, false};
    case CmpInst::FCMP_UNO: return {Op::is_nan, false};
    default: return {Op::opaque, false};
  }
}

}  // namespace

class Numbering {
 public:
  explicit Numbering(Flow& flow) : flow_(flow) {}

  Range function(llvm::Function* function) {
    const int begin = flow_.size();
    if (function != nullptr) region(ir::region_of(*function));
    return {begin, flow_.size()};
  }

  // A phi's array may be named only by a later node, so this runs to a fixed point.
  void link_storage() {
    for (bool changed = true; changed;) {
      changed = false;
      for (Node& node : flow_.nodes) {
        if (node.kind != Kind::array || node.storage != none) continue;
        for (const int operand : node.operands) {
          if (operand != none && flow_[operand].storage != none) node.storage = flow_[operand].storage;
        }
        changed = changed || node.storage != none;
      }
    }
  }

 private:
  int add(const llvm::Value* value, Op op, std::array<int, 4> operands, int id = none) {
    const int number = flow_.size();
    Node node{.op = op, .loop = loop_, .id = id, .operands = operands, .value = value};
    if (value != nullptr) {
      node.kind = kind_of(value->getType());
      node.single = value->getType()->isFloatTy();
      flow_.numbers_[value] = number;
    }
    if (node.kind == Kind::array && (op == Op::array || op == Op::table || op == Op::site)) node.storage = number;
    flow_.nodes.push_back(node);
    flow_.origins_.push_back(passes_on(op) ? flow_.origin(operands[0]) : number);
    return number;
  }

  static std::array<int, 4> list(int a = none, int b = none, int c = none, int d = none) { return {a, b, c, d}; }

  // Constants come first, so that none stands inside a loop.
  int number(const llvm::Value* value) const { return value != nullptr ? flow_.numbers_.at(value) : none; }
  int number(const ir::Value& value) const { return number(value.ir()); }

  std::vector<int> numbers(const auto& values) const {
    std::vector<int> result;
    for (const ir::Value& value : values) result.push_back(number(value));
    return result;
  }

 public:
  void constants(const llvm::Function* function) {
    if (function == nullptr) return;
    for (const llvm::BasicBlock& block : *function) {
      for (const Instruction& instruction : block) {
        for (const llvm::Value* operand : instruction.operand_values()) {
          if (!llvm::isa<llvm::ConstantData>(operand) || flow_.numbers_.contains(operand)) continue;
          flow_.nodes[add(operand, Op::constant, list())].constant = constant_of(operand).value_or(0);
        }
      }
    }
  }

 private:
  void region(const ir::Region& region) {
    for (const ir::Node& node : region) std::visit([this](const auto& part) { visit(part); }, node);
  }

  void visit(const ir::Branch& guard) {
    const int outer = std::exchange(guard_, number(guard.condition));
    region(guard.then);
    guard_ = outer;
    for (const auto& merged : guard.merged) flow_.numbers_[merged.phi] = number(merged.then);
  }

  void visit(const ir::Loop& loop) {
    const int id = static_cast<int>(flow_.loops.size());
    flow_.loops.emplace_back();
    add(nullptr, Op::loop, list(), id);
    Cycle cycle{.parent = std::exchange(loop_, id), .begin = flow_.size()};
    for (const auto& carried : loop.carried) {
      const int phi = add(carried.phi, Op::phi, list(number(carried.initial)));
      if (carried.counter && cycle.counter == none) cycle.counter = phi;
    }
    cycle.test = flow_.size();
    region(loop.test);
    cycle.condition = number(loop.condition);
    cycle.body = flow_.size();
    region(loop.body);
    cycle.end = flow_.size();
    for (const auto& carried : loop.carried) flow_.nodes[number(carried.phi)].operands[1] = number(carried.next);
    describe(cycle);
    loop_ = cycle.parent;
    flow_.loops[id] = std::move(cycle);
  }

  void describe(Cycle& cycle) const {
    std::vector<int> tests;
    for (const int part : flow_.conjuncts(cycle.condition)) {
      (cycle.contains(part) ? tests : cycle.entry).push_back(part);
    }
    if (guard_ != none && cycle.entry.empty()) cycle.entry = flow_.conjuncts(guard_);
    std::erase_if(cycle.entry, [&](int part) { return flow_.constant(part) == 1; });
    for (int node = cycle.test; node < cycle.body; ++node) {
      if (flow_[node].op == Op::test) cycle.construct = flow_[node].id;
    }
    if (tests.size() != 1) return;
    const Node& test = flow_[flow_.origin(tests[0])];
    if (test.op == Op::less && test[0] == cycle.counter && test[1] < cycle.begin) cycle.limit = test[1];
  }

  void visit(const Instruction* instruction) {
    const auto operand = [&](unsigned i) { return number(instruction->getOperand(i)); };
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction)) {
      visit_call(*call);
    } else if (const llvm::MDNode* promise = instruction->getMetadata(ir::marks::promise)) {
      const auto part = [&](unsigned i) {
        return *constant_of(llvm::mdconst::extract<llvm::Constant>(promise->getOperand(i)));
      };
      add(instruction, Op::promise, list(operand(0)), static_cast<int>(flow_.promises.size()));
      flow_.promises.push_back({part(0), part(1), false, part(2) != 0, part(2) != 0});
    } else if (const auto* comparison = llvm::dyn_cast<CmpInst>(instruction)) {
      const auto [op, negated] = relation_of(comparison->getPredicate());
      const int relation = add(instruction, op, list(operand(0), operand(1)));
      if (negated) add(instruction, Op::invert, list(relation));
    } else if (instruction->getOpcode() == Instruction::Xor && instruction->getType()->isIntegerTy(1)) {
      const bool negation = flow_.constant(operand(1)) == 1;
      add(instruction, Op::invert,
          list(negation ? operand(0) : add(instruction, Op::equal, list(operand(0), operand(1)))));
    } else {
      add(instruction, plain_operator(*instruction), operands(*instruction, 0, instruction->getNumOperands()));
    }
  }

  [[nodiscard]] std::array<int, 4> operands(const Instruction& instruction, unsigned begin, unsigned end) const {
    std::array<int, 4> result = list();
    for (unsigned i = begin; i < std::min(end, begin + 4); ++i) result[i - begin] = number(instruction.getOperand(i));
    return result;
  }

  void visit_call(const llvm::CallInst& call) {
    const Operation operation = ir::operation_of(&call);
    const auto from = [&](unsigned first) { return operands(call, first, call.arg_size()); };
    if (ir::is_site(operation)) return visit_site(call, operation);
    switch (operation) {
      case Operation::def: add(&call, Op::def, list(from(2)[0], from(1)[0]), ir::id_of(&call)); break;
      case Operation::test: add(&call, Op::test, from(1), ir::id_of(&call)); break;
      case Operation::size: add(&call, Op::size, list(), ir::id_of(&call)); break;
      case Operation::table: add(&call, Op::table, from(1), ir::id_of(&call)); break;
      case Operation::any: flow_.numbers_[&call] = from(0)[0]; break;
      case Operation::array: add(&call, Op::array, from(1)); break;
      case Operation::get: add(&call, Op::get, from(0)); break;
      case Operation::set: add(&call, Op::set, from(0)); break;
      case Operation::math: add(&call, math_operator(ir::math_name(&call)), from(0)); break;
      default: {
        const Op op = intrinsic_operator(call.getIntrinsicID());
        add(&call, op, op == Op::abs ? list(from(0)[0]) : from(0));
      }
    }
  }

  void visit_site(const llvm::CallInst& call, Operation operation) {
    const ir::SiteCall decoded = ir::decode_site(flow_.program, &call);
    if (operation == Operation::support) {
      const int index = latest_.at(decoded.id);
      Event& event = flow_.events[index];
      event.support = add(&call, Op::support, list(), index);
      event.in_support = number(decoded.value);
      if (!decoded.details.empty()) event.in_proposal = number(decoded.details[0]);
      return;
    }
    const int index = static_cast<int>(flow_.events.size());
    latest_[decoded.id] = index;
    Event event{.site = &flow_.program.sites[decoded.id],
                .id = decoded.id,
                .node = add(&call, Op::site, list(), index),
                .predicate = number(decoded.predicate),
                .indices = numbers(decoded.indices),
                .value = number(decoded.value),
                .details = numbers(decoded.details)};
    if (event.has_law()) describe(event, decoded);
    flow_.events.push_back(std::move(event));
  }

  void describe(Event& event, const ir::SiteCall& decoded) {
    event.arguments = numbers(ir::operands_of(decoded.law));
    if (decoded.proposal) event.proposal_arguments = numbers(ir::operands_of(*decoded.proposal));
    if (decoded.proposal && !ir::is_deterministic(*decoded.proposal)) {
      event.proposal_atoms = ir::has_atoms(*decoded.proposal);
      event.proposal_density = ir::has_density(*decoded.proposal);
    }
    event.low = number(decoded.bounds.low);
    event.high = number(decoded.bounds.high);
    if (!ir::is_deterministic(decoded.law)) {
      event.atoms = ir::has_atoms(decoded.law);
      event.density = ir::has_density(decoded.law);
    }
    if (event.draws()) {
      event.outcome = event.node;
      if (flow_[event.node].kind == Kind::array) event.length = number(ir::dimension_of(decoded.law));
    } else if (const auto* vector = std::get_if<ir::Vector>(&decoded.outcome)) {
      event.outcome = number(vector->handle);
      event.offset = number(vector->offset);
      event.length = number(vector->size);
    } else {
      const auto* real = std::get_if<ir::Real>(&decoded.outcome);
      event.outcome = real != nullptr ? number(*real) : number(std::get<ir::Int>(decoded.outcome));
    }
    event.simplex = event.length != none && event.density && flow_.constant(event.high) == 1;
    event.family = families_.try_emplace(event.family_name(), flow_[event.node].id).first->second;
  }

  Flow& flow_;
  int loop_ = none;
  int guard_ = none;
  // By site, its last event so far: an unrolled loop repeats a site.
  std::unordered_map<int, int> latest_;
  std::unordered_map<std::string, int> families_;
};

int Event::guarantee() const {
  if (has_law()) return in_support;
  const bool fatal = is(Operation::check) && site->hazard != ir::Hazard::unassigned_variable;
  return fatal || is(Operation::condition) ? value : none;
}

Flow::Flow(const ir::Program& program) : program(program) {
  Numbering numbering(*this);
  numbering.constants(program.model);
  numbering.constants(program.guide);
  model = numbering.function(program.model);
  guide = numbering.function(program.guide);
  numbering.link_storage();
}

int Flow::find(const llvm::Value* value) const {
  const auto found = numbers_.find(value);
  return found != numbers_.end() ? found->second : none;
}

std::optional<double> Flow::constant(int node) const {
  const Node& source = nodes[origin(node)];
  return source.op == Op::constant ? std::optional(source.constant) : std::nullopt;
}

std::vector<int> Flow::nest(int node) const {
  std::vector<int> result;
  for (int loop = nodes[node].loop; loop != none; loop = loops[loop].parent) result.insert(result.begin(), loop);
  return result;
}

std::vector<int> Flow::conjuncts(int predicate, std::size_t most) const {
  std::vector<int> parts;
  for (std::vector<int> pending{predicate}; !pending.empty() && parts.size() < most;) {
    const int next = pending.back();
    pending.pop_back();
    if (nodes[next].op == Op::both) {
      pending.insert(pending.end(), {nodes[next][0], nodes[next][1]});
    } else {
      parts.push_back(next);
    }
  }
  return parts;
}

const Event* Flow::draw_at(int node) const {
  return nodes[node].op == Op::site && events[nodes[node].id].draws() ? &events[nodes[node].id] : nullptr;
}

int Flow::unsorted(int node) const {
  const bool marks =
      nodes[node].op == Op::set && llvm::cast<Instruction>(nodes[node].value)->hasMetadata(ir::marks::sorted);
  return marks && nodes[nodes[node][0]].op == Op::phi ? nodes[nodes[node][0]][0] : none;
}

std::string Flow::function_name(int node) const {
  const auto* instruction = llvm::cast<Instruction>(nodes[node].value);
  const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
  if (call == nullptr) return instruction->getOpcodeName();
  if (ir::operation_of(call) == Operation::math) return std::string(ir::math_name(call));
  return call->getCalledFunction()->getName().split('.').second.split('.').first.str();
}

std::optional<Span> Flow::span_of(int node) const {
  const auto* instruction = llvm::dyn_cast_or_null<Instruction>(nodes[node].value);
  const llvm::MDNode* mark = instruction != nullptr ? instruction->getMetadata("mote.span") : nullptr;
  if (mark == nullptr || program.sites.empty()) return std::nullopt;
  const auto offset = [&](unsigned i) {
    return static_cast<std::uint32_t>(llvm::mdconst::extract<llvm::ConstantInt>(mark->getOperand(i))->getZExtValue());
  };
  return Span{program.sites.front().position.span.source, offset(0), offset(1)};
}

std::optional<double> constant_of(const llvm::Value* value) {
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value)) {
    return integer->getBitWidth() == 1 ? integer->isOne() : static_cast<double>(integer->getSExtValue());
  }
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(value)) return real->getValueAPF().convertToDouble();
  return std::nullopt;
}

}  // namespace mote::analysis
