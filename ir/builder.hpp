// Emits one function: its control flow, variables and `mote.*` calls. Code is written once against this
// interface, and comes out either with ordinary branches or flattened into predicates and selects.
#pragma once

#include <functional>
#include <memory>
#include <mote/options.hpp>
#include <string>
#include <vector>

#include "ir/operation.hpp"
#include "ir/value.hpp"

namespace llvm {
class AllocaInst;
class Function;
class IRBuilderBase;
class LLVMContext;
class Module;
class Type;
}  // namespace llvm

namespace mote::ir {

// An LLVM module with the context that owns it.
struct Module {
  explicit Module(const std::string& name);
  Module(Module&&) noexcept;
  Module& operator=(Module&&) = delete;
  ~Module();
  [[nodiscard]] std::string text() const;

  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
};

enum class Control : std::uint8_t { branching, predicated };

// A mutable slot that ignores predicates. It holds zero until it is stored to.
class Cell {
 public:
  Cell() = default;
  Cell(Builder& builder, Machine type);
  [[nodiscard]] Value load() const;
  void store(Value value) const;
  [[nodiscard]] Machine type() const { return type_; }
  [[nodiscard]] Builder& builder() const { return *builder_; }

 private:
  Builder* builder_ = nullptr;
  llvm::AllocaInst* slot_ = nullptr;
  Machine type_ = Machine::none;
};

class Builder {
 public:
  using Body = std::function<void()>;
  using Test = std::function<Bool()>;

  // Starts the function `name`, or gives a body to its declaration.
  Builder(llvm::Module& module, const std::string& name, Control control, Precision precision,
          Machine result = Machine::none, const std::vector<Machine>& parameters = {});
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  // Returns, and promotes every cell and variable to SSA form.
  llvm::Function& finish(Value result = {});
  // Returns, and leaves them in memory.
  llvm::Function& close(Value result = {});

  [[nodiscard]] Value parameter(int index);
  [[nodiscard]] Machine real_type() const { return real_type_; }
  [[nodiscard]] Control control() const { return control_; }

  // Each emits a literal, or converts a value, to the given type; by default the working one.
  Bool boolean(Bool value);
  Int integer(Int value, Machine type = Machine::i64);
  Real real(Real value, Machine type = Machine::none);
  Value zero(Machine type);

  // Per-particle control flow. Lanes outside the condition may still compute, but set no variable or array.
  // `when` skips a body that no lane wants, and `masked` always runs it. A value made inside either
  // leaves through a Var.
  void when(Bool condition, const Body& body);
  void when(Bool condition, const Body& then, const Body& otherwise);
  void masked(Bool condition, const Body& body);
  void repeat_while(const Test& test, const Body& body);
  // Runs `attempt` until it returns true.
  void repeat_until(const Test& attempt);
  void for_range(Int low, Int high, const std::function<void(Int)>& body);
  // The same from 0, unrolled if the count is a small constant; for short bodies.
  void for_elements(Int count, const std::function<void(Int)>& body);

  // Real branches. In flattened code the condition must be one that all lanes share.
  void branch(Bool condition, const Body& then, const Body& otherwise = {});
  void loop(const Test& test, const Body& body);
  // The next value of a loop's counter, marked so that flattening leaves it unpredicated.
  Int advance(Int counter);

  // Which lanes are on: all conditions in force, or those entered since `depth()` was `since`.
  [[nodiscard]] Bool predicate(std::size_t since = 0);
  [[nodiscard]] std::size_t depth() const { return conditions_.size(); }
  Bool any(Bool lanes);
  // From now on a lane whose `live` is false keeps no loop going.
  void watch(Cell live) { live_ = live; }
  [[nodiscard]] Bool live();

  // The function is named after the operation and the `element` type, or else the result's.
  Value call(Operation operation, Machine result, const std::vector<Value>& operands, Machine element = Machine::none);
  // Calls mote.math.NAME.TYPE, after the type of the first operand.
  Value call_math(std::string_view name, Machine result, const std::vector<Value>& operands);
  Value id(int number) { return integer(number, Machine::i32); }
  Value unique_id() { return id(arrays_++); }

  [[nodiscard]] llvm::IRBuilderBase& llvm() const;
  [[nodiscard]] llvm::Function& function() const { return *function_; }
  [[nodiscard]] llvm::Type* llvm_type(Machine type) const;

 private:
  struct Emitter;
  struct Condition {
    Bool own;
    Bool all;
  };
  Bool wanted(Bool condition);

  llvm::Function* function_;
  std::unique_ptr<Emitter> emitter_;
  Control control_;
  Machine real_type_;
  std::vector<Condition> conditions_;
  std::optional<Cell> live_;
  int arrays_ = 0;
  std::int64_t unrolled_ = 1;
};

Machine machine_of(const llvm::Type* type);
// Tells LLVM what the declaration of an operation may touch.
void describe_effects(llvm::Function& callee, Operation operation);

// A variable of the generated code. `set` changes it only in the lanes that are on.
template <class T>
class Var {
 public:
  // A literal takes the working type.
  Var(Builder& builder, T initial) : depth_(builder.depth()) {
    if (!initial.emitted()) initial = convert(builder, initial, std::same_as<T, Int> ? Machine::i64 : Machine::none);
    cell_ = Cell(builder, initial.type());
    cell_.store(initial);
  }
  explicit Var(T initial) : Var(initial.builder(), initial) {}

  [[nodiscard]] T get() const { return T(cell_.load()); }
  [[nodiscard]] T operator*() const { return get(); }
  void set(T value) const {
    Builder& builder = cell_.builder();
    const Bool on = builder.predicate(depth_);
    value = convert(builder, value, cell_.type());
    cell_.store(on.constant() == true ? value : select(on, value, get()));
  }

 private:
  static Bool convert(Builder& builder, Bool value, Machine /*type*/) { return builder.boolean(value); }
  static Int convert(Builder& builder, Int value, Machine type) { return builder.integer(value, type); }
  static Real convert(Builder& builder, Real value, Machine type) { return builder.real(value, type); }

  Cell cell_;
  std::size_t depth_;
};

}  // namespace mote::ir
