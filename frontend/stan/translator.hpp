// Checks the types of a Stan program and makes mote's tree of it, in one pass. Its methods are in translate.cpp,
// expressions.cpp, calls.cpp, statements.cpp, data.cpp and parameters.cpp.
#pragma once

#include "frontend/stan/library.hpp"
#include "frontend/stan/stages.hpp"
#include "frontend/stan/templates.hpp"

namespace mote::frontend::stan {

struct Typed {
  ast::Expr code;
  Type type;
};

// A `~` statement, or a `target +=` of one log density.
struct Sampling {
  const Expression* outcome = nullptr;
  // The distribution's name, without a suffix.
  std::string family;
  std::span<const Expression> arguments;
  // Empty, or the two bounds.
  std::span<const Expression> truncation;
  // That of the distribution.
  Span span;
};

std::optional<Sampling> sampling_of(const Statement& statement);
// With reals in place of ints.
Typed promoted(Typed value);

class Translator {
 public:
  Translator(const Program& program, const std::shared_ptr<const Source>& source);

  Translation run();

 private:
  struct Variable {
    Type type;
    Span span;
    Section section;
    bool assignable;
  };
  struct Defined {
    const Function* function;
    // That of its `def`.
    std::string name;
  };
  struct Loop {
    // Empty unless it counts over a range.
    std::string variable;
    // The names of the flags that `break` and `continue` clear.
    std::string running;
    std::string continuing;
    int jumps = 0;
  };
  struct Law {
    ast::Expr code;
    // Whether the arguments stand for several laws.
    bool batched = false;
  };
  struct Parameter;
  using Arguments = std::vector<Typed>;
  // The built-in that enforces a constraint. Where it fails, the first is a fault and the second rules the point out.
  using Enforcement = std::string_view;
  static constexpr Enforcement require = "require__";
  static constexpr Enforcement assume = "assume__";

  // Blocks and names
  void define_functions();
  ast::Function definition(const Defined& defined);
  ast::Block top_level(Section section, Enforcement enforcement);
  void report(Section section, ast::Block& into) const;
  void introduce(const ast::Identifier& name, const Type& type, bool assignable);
  [[nodiscard]] const Variable* find(const std::string& name) const;
  [[nodiscard]] bool in_function(std::string_view suffix) const;

  // Expressions
  Typed translate(const Expression& expression);
  // `role` completes "... must be".
  ast::Expr translate_as(const Expression& expression, const Type& type, std::string_view role);
  ast::Expr condition(const Expression& expression);
  Arguments translate_all(std::span<const Expression> expressions);
  [[nodiscard]] Typed variable(const Expression& name) const;
  Typed conditional(const Expression& expression);
  Typed collection(const Expression& expression);
  Typed indexed(const Expression& expression);
  // A bound on something of the type, or an infinity with the sign of `side` if it is absent.
  ast::Expr bound(const Expression& expression, const Type& type, double side, const Span& span);

  // Calls
  Typed call(const Expression& expression);
  Typed call(const std::string& name, const Arguments& arguments, const Span& span);
  Typed reduce_sum(const Expression& expression);
  [[nodiscard]] bool is_function(const std::string& name) const;
  [[nodiscard]] bool may_weigh() const;
  void require_known(const std::string& name, const Span& span) const;
  void require_allowed(const std::string& name, const Span& span) const;
  [[nodiscard]] std::optional<Typed> call_defined(const std::string& name, const Arguments& arguments,
                                                  const Span& span) const;
  Typed call_family(const Family& family, const std::string& name, const Arguments& arguments, const Span& span);
  // `y` is null for a draw.
  Law law(const Family& family, std::span<const Typed> arguments, const ast::Expr& y, const Span& span);
  ast::Expr outcome(const Family& family, const Typed& value);
  // Null if the name is no family's, or if the program defines a density of that name.
  [[nodiscard]] const Family* family_named(const std::string& name) const;

  // Statements
  ast::Block block(std::span<const Statement> statements);
  void append(const Statement& statement, ast::Block& into);
  ast::Declare declare(const Declaration& declaration);
  void append_declaration(const Statement& statement, ast::Block& into);
  void append_assignment(const Statement& statement, ast::Block& into);
  void append_loop(const Statement& statement, ast::Block& into);
  ast::Block loop_body(const Statement& statement, Loop& loop);
  void append_jump(const Statement& statement, ast::Block& into);
  void append_return(const Statement& statement, ast::Block& into);
  void append_message(const Statement& statement, ast::Block& into);
  void append_weight(const Statement& statement, ast::Block& into);
  void append_sampling(const Sampling& sampling, const Span& span, ast::Block& into);
  // Whether the statement can take the variable's own name as its address, and so does.
  bool claims_name(const Expression& outcome);

  // Data and constraints
  void declare_data(const Statement& statement);
  void require_bare_declaration(const Statement& statement) const;
  std::optional<Formula> formula(const Expression& expression);
  void append_checks(const Declaration& declaration, Enforcement enforcement, ast::Block& into);
  void check_data(const Declaration& declaration, Enforcement enforcement, ast::Block& into);
  // The prelude's def for a structured type, spliced for each element of an array of them.
  ast::Block for_each_structure(const Declaration& declaration, std::string_view verb, std::vector<ast::Expr> more);

  // Parameters
  ast::Block parameters();
  // `loops` are those around the statements, the outermost first.
  void adopt_priors(std::span<const Statement> statements, std::vector<const Statement*>& loops,
                    std::vector<Parameter>& all);
  void adopt_prior(const Statement& statement, std::span<const Statement* const> loops, std::vector<Parameter>& all);
  [[nodiscard]] bool all_declared_by(const std::set<std::string>& names, Section last) const;
  // `part` is the type of what one execution of the statement draws.
  ast::Expr prior(const Parameter& parameter, const Type& part, const Sampling& sampling, bool fixed);
  void append_scaled_draw(const Parameter& parameter, ast::Block& into);
  void append_draw(std::vector<Parameter>& all, Parameter& parameter, ast::Block& into);

  const Program& program_;
  // What all the trees share.
  ast::File file_;
  Templates templates_;
  std::multimap<std::string, Defined> functions_;
  // The innermost scope is last.
  std::vector<std::map<std::string, Variable>> scopes_;
  Section section_ = Section::functions;
  const Function* function_ = nullptr;
  std::vector<Loop*> loops_;
  // Makes the names of the translation's own variables.
  int temporaries_ = 0;
  // How many statements are open, counting those that a `break` or a `continue` puts around the rest of its block.
  int depth_ = 0;
  // The statements of the model block that have become a parameter's own distribution.
  std::set<const Statement*> adopted_;
  std::set<std::string> claimed_;
};

}  // namespace mote::frontend::stan
