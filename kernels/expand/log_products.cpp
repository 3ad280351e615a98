#include "kernels/expand/log_products.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>
#include <cmath>

#include "ir/math/special.hpp"
#include "ir/math/table.hpp"

namespace mote::kernels {
namespace {

using ir::Bool;
using ir::Machine;
using ir::Real;

constexpr int most_products = 3;
constexpr int deepest_term = 8;
constexpr std::size_t most_operands_searched = 256;
// Each factor is rounded, and the coefficient multiplies that error.
constexpr double largest_coefficient = 256;
constexpr double ceiling = 0x1p500;
constexpr double most_doublings = 500;

Real mantissa_of(Real x) { return ir::call_real("binary_mantissa", {x}); }
// Where log(x) is not finite, this is log(x).
Real exponent_of_two(Real x) { return ir::call_real("binary_exponent", {x}); }

double value_of(const llvm::APFloat* constant) { return constant->convertToDouble(); }

}  // namespace

LogProducts::LogProducts(ir::Builder& builder, Add add)
    : builder_(&builder), add_(std::move(add)), before_loop_(builder.llvm().GetInsertBlock()) {
  for (int i = 0; i < most_products; ++i) {
    products_.push_back({{builder, Machine::f64}, {builder, Machine::f64}});
    products_.back().product.store(builder.real(1, Machine::f64));
    products_.back().exponent.store(builder.real(0, Machine::f64));
  }
}

Real LogProducts::take(Real sum, Bool on, double repeats) {
  repeats_ = repeats;
  return settled_ ? sum : reduce(sum.ir(), 1, on, 0).value_or(sum);
}

std::optional<Real> LogProducts::reduce(llvm::Value* term, double coefficient, Bool on, int depth) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  if (depth == deepest_term) return std::nullopt;
  const auto whole = [&](llvm::Value* value) { return Real({*builder_, value}); };
  const auto part = [&](llvm::Value* value, double factor) {
    return reduce(value, coefficient * factor, on, depth + 1);
  };
  // What is left of first_factor first + second_factor second.
  const auto combine = [&](llvm::Value* first, double first_factor, llvm::Value* second,
                           double second_factor) -> std::optional<Real> {
    const std::optional<Real> left = part(first, first_factor);
    const std::optional<Real> right = second != nullptr ? part(second, second_factor) : std::nullopt;
    if (!left && !right) return std::nullopt;
    const Real x = left.value_or(whole(first));
    if (second == nullptr) return x * first_factor;
    const Real y = right.value_or(whole(second));
    if (x.constant() == 0) return y * second_factor;
    return y.constant() == 0 ? x * first_factor : x * first_factor + y * second_factor;
  };
  llvm::Value* a = nullptr;
  llvm::Value* b = nullptr;
  llvm::Value* addend = nullptr;
  const llvm::APFloat* factor = nullptr;
  if (match(term, m_FNeg(m_Value(a)))) return combine(a, -1, nullptr, 0);
  if (match(term, m_FAdd(m_Value(a), m_Value(b)))) return combine(a, 1, b, 1);
  if (match(term, m_FSub(m_Value(a), m_Value(b)))) return combine(a, 1, b, -1);
  if (match(term, m_c_FMul(m_Value(a), m_APFloat(factor)))) return combine(a, value_of(factor), nullptr, 0);
  if (match(term, m_Intrinsic<llvm::Intrinsic::fma>(m_Value(a), m_Value(b), m_Value(addend)))) {
    if (match(b, m_APFloat(factor))) return combine(a, value_of(factor), addend, 1);
    const std::optional<Real> rest = part(addend, 1);
    return rest ? std::optional(fma(whole(a), whole(b), *rest)) : std::nullopt;
  }
  if (match(term, m_FPExt(m_Value(a))) || match(term, m_FPTrunc(m_Value(a)))) {
    const std::optional<Real> rest = part(a, 1);
    return rest ? std::optional(to_real(*rest, whole(term).type())) : std::nullopt;
  }
  return ir::operation_of(term) == ir::Operation::math ? reduce_call(term, coefficient, on) : std::nullopt;
}

std::optional<Real> LogProducts::reduce_call(llvm::Value* call, double coefficient, Bool on) {
  const std::string_view name = ir::math_name(call);
  const Real x({*builder_, llvm::cast<llvm::User>(call)->getOperand(0)});
  const auto into = std::ranges::find_if(
      products_, [&](const Product& one) { return one.coefficient == coefficient || one.coefficient == 0; });
  const bool moderate = coefficient != 0 && std::abs(coefficient) <= largest_coefficient;
  if ((name != "log" && name != "log1p" && name != "softplus") || !moderate || into == products_.end() ||
      !varies_by_particle_and_iteration(x.ir())) {
    return std::nullopt;
  }
  into->coefficient = coefficient;
  if (name == "softplus") {
    // softplus(x) = max(x, 0) + log(1 + exp(-|x|)).
    multiply(*into, to_double(ir::call_real("exp_beside_one", {-abs(x)})) + 1, false, on);
    return at_least(x, 0);
  }
  multiply(*into, name == "log" ? to_double(x) : to_double(x) + 1, true, on);
  return like(x, 0);
}

// A factor that cannot shrink the product is at most 2, or else it is NaN and so is the rest of the sum.
void LogProducts::multiply(Product& into, Real factor, bool may_shrink, Bool on) {
  const Real before(into.product.load());
  const Real after = select(on, before * factor, before);
  into.product.store(after);
  if (!may_shrink && into.doublings + repeats_ <= most_doublings) {
    into.doublings += repeats_;
    return;
  }
  builder_->branch(builder_->any(may_shrink ? !(after > 1 / ceiling && after < ceiling) : after > ceiling), [&] {
    const Real used = select(on, factor, 1);
    const Real moved = exponent_of_two(before) + exponent_of_two(used);
    const Bool finite = is_finite(moved);
    into.product.store(select(finite, mantissa_of(before) * mantissa_of(used), 1));
    into.exponent.store(Real(into.exponent.load()) + select(finite, moved, 0));
    add_(on && !finite, moved * into.coefficient);
  });
}

void LogProducts::settle() {
  settled_ = true;
  for (const Product& one : products_) {
    if (one.coefficient == 0) continue;
    const Real product(one.product.load());
    const Real exponent = Real(one.exponent.load()) + exponent_of_two(product);
    add_(true, fma(exponent, ir::log_two, log(mantissa_of(product))) * one.coefficient);
    one.product.store(like(product, 1));
    one.exponent.store(like(product, 0));
  }
}

// Variables are still in memory, so whatever differs between particles or iterations comes from a load.
bool LogProducts::varies_by_particle_and_iteration(const llvm::Value* value) const {
  std::unordered_set<const llvm::BasicBlock*> loop;
  for (const auto* block = before_loop_->getNextNode(); block != nullptr; block = block->getNextNode())
    loop.insert(block);
  bool by_particle = false;
  bool by_iteration = false;
  std::vector<const llvm::Value*> reached{value};
  for (std::size_t i = 0; i < std::min(reached.size(), most_operands_searched); ++i) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(reached[i]);
    if (instruction == nullptr) continue;
    if (llvm::isa<llvm::LoadInst>(instruction)) {
      by_particle = by_particle || !shared_.contains(instruction);
      by_iteration = by_iteration || loop.contains(instruction->getParent());
      continue;
    }
    for (const llvm::Value* operand : instruction->operands()) {
      if (llvm::isa<llvm::Instruction>(operand) && !llvm::is_contained(reached, operand)) reached.push_back(operand);
    }
  }
  return by_particle && by_iteration;
}

}  // namespace mote::kernels
