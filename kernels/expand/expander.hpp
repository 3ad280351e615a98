// Turns the sites of a flattened function into code. What a draw does, and where records go, is left to
// the algorithm; everything else is the same for all of them.
#pragma once

#include "ir/rewriter.hpp"
#include "kernels/expand/particle.hpp"

namespace mote::kernels {

class Expander : public ir::Rewriter {
 public:
  Expander(Particle& particle, llvm::Function& source);

 protected:
  // Each is called with the site's predicate in force.
  virtual ir::Outcome draw(const ir::SiteCall& call) = 0;
  virtual void record(const ir::SiteCall& /*call*/) {}
  [[nodiscard]] virtual bool keeps_records() const { return false; }
  // The log density of an observation, a factor, or that of a condition: 0 or -inf.
  virtual void weigh(const ir::SiteCall& call, ir::Real log_factor);
  // Called where the test of a loop has held, before its body.
  virtual void start_iteration(const ir::Loop& /*loop*/) {}
  // The same, also for the loops of elementwise work, which have no predicate.
  virtual void count_iteration() {}

  using Rewriter::rewrite;
  void rewrite(llvm::Instruction& instruction) override;
  void rewrite(const ir::Branch& guard) override;
  void rewrite(const ir::Loop& loop) override;
  [[nodiscard]] bool is_root(const llvm::Instruction& instruction) const override;
  [[nodiscard]] Operands operands_used(const llvm::Instruction& instruction) const override;

  // Runs `body` for each scalar of a draw's outcome, with its place and its position in the vector.
  void for_each_scalar(const ir::SiteCall& call, const std::function<void(const Place&, ir::Int)>& body);
  // Builds the outcome of a draw from doubles.
  ir::Outcome gather_outcome(const ir::SiteCall& call, const std::function<ir::Real(const Place&)>& scalar);
  // The scalar of an outcome at a position, as a double.
  static ir::Real scalar_of(const ir::Outcome& outcome, ir::Int position);
  [[nodiscard]] const ir::Site& site_of(const ir::SiteCall& call) const { return plan.program().sites[call.id]; }
  // A zeroed array with an element for each slot of a family.
  [[nodiscard]] ir::Buffer slots_of(int family, ir::Machine element) const;

  Particle& particle;
  const Plan& plan;

 private:
  [[nodiscard]] bool has_fixed_bounds(const ir::Loop& loop, ir::Bool test) const;
  // Of a loop with fixed bounds.
  [[nodiscard]] double most_iterations(const ir::Loop& loop, ir::Bool test) const;
  // Whether nothing comes of the loop but weights and faults.
  [[nodiscard]] bool only_weighs(const ir::Loop& loop) const;
  // Runs `body` knowing that the shared part of the predicate holds.
  void assuming(llvm::Value* predicate, const ir::Builder::Body& body);
  void expand_site(llvm::Instruction& instruction, ir::Operation operation);
  void require_unused(const ir::SiteCall& call);
  [[nodiscard]] bool can_fail(int check) const;

  // Which addresses have been used, for the families in which one may repeat.
  std::map<int, ir::Buffer> used_;
  int loops_ = 0;
  // The most times that a particle runs the code being emitted.
  double repeats_ = 1;
  // The counters of the loops whose bounds are fixed.
  std::unordered_set<const llvm::Value*> bounded_;
};

}  // namespace mote::kernels
