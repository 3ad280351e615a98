// Re-emits a function through a Builder, node by node. Flattening and each expansion of the sites override
// the nodes that they change. What no effect depends on is left out.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/builder.hpp"
#include "ir/region.hpp"

namespace mote::ir {

class Rewriter {
 public:
  Rewriter(Builder& builder, llvm::Function& source);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  void run();

 protected:
  using Operands = std::vector<llvm::Value*>;

  // Whether the instruction is kept even if nothing uses its value. By default, those that have an effect are.
  [[nodiscard]] virtual bool is_root(const llvm::Instruction& instruction) const;
  // The operands that its rewriting will translate; by default, all.
  [[nodiscard]] virtual Operands operands_used(const llvm::Instruction& instruction) const;

  // Each copies the node by default.
  virtual void rewrite(llvm::Instruction& instruction);
  virtual void rewrite(const Branch& branch);
  virtual void rewrite(const Loop& loop);
  void rewrite(const Region& region);

  // Copies a branch's phis around a condition of the caller's, and with `arm` to rewrite each side.
  void copy_branch(const Branch& branch, Bool condition, std::function<void(const Region&)> arm = {});
  // Copies a loop's phis around a test and a body of the caller's, and with `update` for their next values.
  using Update = std::function<Value(const Loop::Carried&)>;
  void copy_loop(const Loop& loop, const Builder::Test& test, const Builder::Body& body, const Update& update = {});
  // Copies the instruction onto these operands. Constants fold.
  Value copy(llvm::Instruction& instruction, const std::vector<Value>& operands);
  std::vector<Value> translated_operands(const llvm::Instruction& instruction);

  [[nodiscard]] const Region& region() const { return region_; }
  [[nodiscard]] bool needed(const llvm::Value* value) const { return needed_.contains(value); }
  // Empty for a value that is not needed.
  [[nodiscard]] Value translate(llvm::Value* value) const;
  void bind(const llvm::Value* old, Value value) { values_[old] = value; }

  Builder& builder;

 private:
  // The branch or loop around a node, with what it tests.
  struct Enclosure {
    const void* node;
    llvm::Value* condition;
    const Enclosure* outer;
  };
  void survey(const Region& region, const Enclosure* enclosure, std::vector<const llvm::Value*>& roots);
  void mark(std::vector<const llvm::Value*> pending);

  Region region_;
  std::vector<std::unique_ptr<Enclosure>> enclosures_;
  std::unordered_map<const llvm::Value*, const Enclosure*> enclosed_;
  // Values, branches and loops.
  std::unordered_set<const void*> needed_;
  std::unordered_map<const llvm::Value*, Value> values_;
};

}  // namespace mote::ir
