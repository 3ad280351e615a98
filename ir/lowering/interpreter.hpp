// Walks the syntax tree as an interpreter would, with terms for values, and so emits the function's blocks.
// Its methods are in expressions.cpp, calls.cpp, statements.cpp and control.cpp.
#pragma once

#include "ir/lowering/carry.hpp"
#include "ir/lowering/data.hpp"
#include "ir/lowering/frame.hpp"
#include "ir/lowering/routines.hpp"
#include "ir/lowering/sites.hpp"

namespace mote::ir {

// What the passes of the lowering have learnt about each loop, by the calls that lead to it.
struct LoopLayouts {
  std::map<std::vector<const void*>, std::map<std::string, Layout>> known;
  // The loop and variable whose layout grew in this pass, whose output is then of no use.
  std::optional<std::pair<Span, std::string>> grown;
};

class Interpreter {
 public:
  Interpreter(Context& context, const Routines& routines, LoopLayouts& layouts);

  void run(const Routine& entry, const std::string& name);

 private:
  struct Counter {
    Int value;
    // Empty for a `while`.
    std::string variable;
    const Frame* frame;
    // The size, such as G, that it runs over.
    std::string labels;
  };
  struct Arguments {
    Terms values;
    std::vector<bool> from_data;
    const ast::Call& call;
    const ast::Expression& whole;
  };
  using Bindings = std::vector<std::optional<Binding>>;

  // Expressions
  Term evaluate(const ast::Expr& expression);
  // The same, for where a call that returns nothing will do.
  Term evaluate_any(const ast::Expr& expression);
  Term evaluate(const ast::Literal& literal, const ast::Expression& whole);
  Term evaluate(const ast::Name& name, const ast::Expression& whole);
  Term evaluate(const ast::String& string, const ast::Expression& whole);
  Term evaluate(const ast::List& list, const ast::Expression& whole);
  Term evaluate(const ast::Tuple& tuple, const ast::Expression& whole);
  Term evaluate(const ast::Unary& unary, const ast::Expression& whole);
  Term evaluate(const ast::Binary& binary, const ast::Expression& whole);
  Term evaluate(const ast::Comparison& comparison, const ast::Expression& whole);
  Term evaluate(const ast::Conditional& conditional, const ast::Expression& whole);
  Term evaluate(const ast::Lambda& lambda, const ast::Expression& whole);
  Term evaluate(const ast::Call& call, const ast::Expression& whole);
  Term evaluate(const ast::Index& index, const ast::Expression& whole);
  Term compare_from(const Term& left, const ast::Comparison& comparison, std::size_t i, const Span& span);
  Term read(Binding& binding, std::string_view name, const Span& span);
  // A def, built-in or distribution of that name; else unset.
  [[nodiscard]] Term function_named(const std::string& name) const;
  // The declaration that the name stands for here, or -1.
  [[nodiscard]] int data_named(std::string_view name) const;
  std::vector<Subscript> subscripts_of(const ast::Expr& target);

  // Calls
  Term call(const Term& function, const Arguments& arguments);
  Term call_lambda(const Term& function, const Arguments& arguments);
  Term apply_lambda(const Term& function, const Terms& values, const ast::Expression& call);
  // The array whose elements a lambda, the last argument, gives on demand.
  Term tabulate(Type type, const Arguments& arguments);
  Term call_routine(const Routine& routine, const Arguments& arguments);
  Term call_site(bool observes, const Arguments& arguments);
  void observe_data(Request& request);
  void enter(Frame& frame, const ast::Expression& call, const Builder::Body& body);
  void start(Frame& frame);

  // Statements
  void execute(const ast::Block& block);
  void execute(const ast::Declare& declare, const ast::Statement& whole);
  void execute(const ast::Assign& assign, const ast::Statement& whole);
  void execute(const ast::Draw& draw, const ast::Statement& whole);
  void execute(const ast::Evaluate& evaluation, const ast::Statement& whole);
  void execute(const ast::Record& record, const ast::Statement& whole);
  void execute(const ast::Return& leave, const ast::Statement& whole);
  void execute(const ast::Probe& probe, const ast::Statement& whole);
  Term declared_zeros(const ast::Declare& declare);
  void observe_declared(const ast::Draw& draw, Request request, int data);
  void assign(const ast::Expr& target, const Term& value, bool from_data);
  void bind(const std::string& name, const Term& value, bool from_data);
  Binding& array_variable(const ast::Expr& name);
  void write(const std::string& name, Selection selection, Term value);
  // `stem` with the counters that `index` does not use.
  Name counted(Name stem, const ast::Expr& index);
  // `record a[i]`
  void record_elements(const ast::Expr& target);
  void report_draws(const Routine& entry);

  // Control flow
  void execute(const ast::If& branch, const ast::Statement& whole);
  void branch_on(Bool condition, const ast::If& branch, const ast::Statement& whole);
  void execute(const ast::For& loop, const ast::Statement& whole);
  void execute(const ast::While& loop, const ast::Statement& whole);
  Bindings bindings_of(const std::vector<std::string>& names);
  void restore(const std::vector<std::string>& names, const Bindings& bindings);
  void nested(int construct, bool otherwise, const Builder::Body& body);
  // Emits a loop that counts from `first`, and carries the variables that the statement assigns.
  void repeat(const ast::Statement& whole, int construct, Int first, bool runs, const std::function<Bool(Int)>& test,
              const std::function<void(Int)>& body);

  Context& context_;
  Builder& builder_;
  const Routines& routines_;
  LoopLayouts& layouts_;
  DataTerms data_;
  Frame constants_;
  Frame* frame_ = &constants_;
  std::vector<Counter> counters_;
  std::vector<const void*> calls_;
  // How often each prefix has been used.
  std::map<std::string, int> prefixes_;
  // What the `def` being lowered returns.
  Term result_;
  // Whether what has been evaluated since this was last cleared was computed from data.
  bool from_data_ = false;
  // Whether data decides that the current statement runs.
  bool chosen_by_data_ = false;
  // Buffers from this one on were made by the current statement.
  int first_buffer_ = 0;
  // The variable that the current statement assigns a `sample` to.
  std::pair<const ast::Expression*, std::string> sampled_;
  // The call whose value the current statement drops.
  const ast::Expression* discarded_ = nullptr;
};

}  // namespace mote::ir
